#include "load/csv.h"

#include <fnmatch.h>

#include "base/text.h"
#include "io/path.h"

static bool is_one_of(char c, const char *choices)
{
    return c != '\0' && strchr(choices, c);
}

/* A header has a delimiter outside quotes, and no brackets. */
static bool starts_with_header(tarn_str text)
{
    bool has_delimiter = false;
    bool is_quoted = false;

    for (size_t i = 0; i < text.size && !is_one_of(text.data[i], "\r\n"); i++) {
        if (text.data[i] == '\0' || is_one_of(text.data[i], "{}"))
            return false;
        is_quoted ^= text.data[i] == '"';
        has_delimiter |= !is_quoted && is_one_of(text.data[i], ",;\t|");
    }
    return has_delimiter;
}

static bool has_line_of_json(tarn_str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (is_one_of(text.data[i], "{[") && (i == 0 || is_one_of(text.data[i - 1], "\r\n")))
            return true;
    return false;
}

tarn_status tarn__csv_refuse(const char *name, tarn_str text, tarn_error *err)
{
    bool has_csv_name = fnmatch("*.[cCtT][sS][vV]*", tarn__path_name(name), 0) == 0;

    text = tarn__trim(text);
    if (has_line_of_json(text) || !(has_csv_name || starts_with_header(text)))
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_INVALID,
                      "%s looks like CSV, which tarn does not read. Turn it into Parquet and load "
                      "that. In DuckDB: COPY (FROM 'in.csv') TO 'out.parquet'. With pyarrow: "
                      "pyarrow.parquet.write_table(pyarrow.csv.read_csv('in.csv'), 'out.parquet')",
                      name);
}
