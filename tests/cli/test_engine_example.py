def test_threads_read_the_same_rows_from_fewer_files(java_lake, example):
    query = (java_lake.uri, java_lake.warehouse, "shop", "events", "payload.error.code = 504")
    assert example("engine", *query) == "1 rows from 6 of 6 files\n"
    java_lake("index", "shop.events", "--deep")
    assert example("engine", *query) == "1 rows from 1 of 6 files\n"
