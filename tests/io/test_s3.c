#include "base/clock.h"
#include "base/options.h"
#include "io/io.h"
#include "io/s3.h"
#include "io/s3_reply.h"
#include "support/s3.h"
#include "support/test.h"

typedef struct vault {
    int calls;
    int stale_calls; /* this many first answers hold a key that the server does not know */
    int64_t expires_millis;
    tarn_status status;
} vault;

static tarn_status give_credentials(void *user, tarn_options *credentials, int64_t *expires_millis,
                                    tarn_error *err)
{
    vault *state = user;

    assert_ok(tarn__options_merge(credentials, test_s3_options(), err));
    if (state->calls++ < state->stale_calls)
        assert_ok(tarn_options_set(credentials, "s3.access-key", "revoked", err));
    *expires_millis = state->expires_millis;
    return tarn_error_set(err, state->status, "the vault is sealed");
}

static tarn_status put_twice(vault *state)
{
    tarn_credentials_provider provider = {give_credentials, state};
    tarn_options *options = test_s3_options();
    tarn_status status;
    tarn_io *io;

    assert_ok(tarn_options_set(options, "s3.secret-key", "the callback wins", &test_error));
    assert_ok(tarn_io_builtin(options, &provider, &io, &test_error));
    status = tarn__io_put(io, test_s3_directory(), "x", 1, TARN_PUT_REPLACE, &test_error);
    if (status == TARN_OK)
        status = tarn__io_put(io, test_s3_directory(), "x", 1, TARN_PUT_REPLACE, &test_error);
    tarn_io_free(io);
    return status;
}

TEST(the_callback_is_asked_again_only_when_credentials_end)
{
    vault lasting = {.expires_millis = tarn__wall_millis() + 3600000};
    vault ended = {.expires_millis = tarn__wall_millis() - 1000};
    vault revoked = {.stale_calls = 1};
    vault hopeless = {.stale_calls = 99};
    vault sealed = {.status = TARN_ERR_NOT_FOUND};

    assert_ok(put_twice(&lasting));
    assert_int_equal(lasting.calls, 1);
    assert_ok(put_twice(&ended));
    assert_int_equal(ended.calls, 2);
    assert_ok(put_twice(&revoked));
    assert_int_equal(revoked.calls, 2);
    assert_fails(put_twice(&hopeless), TARN_ERR_PERMISSION, "access key is unknown");
    assert_int_equal(hopeless.calls, 2);
    assert_fails(put_twice(&sealed), TARN_ERR_PERMISSION, "the vault is sealed");
}

/* A renewal during which another thread makes a request. */
typedef struct slow_vault {
    s3_client *client;
    const char *path;
    pthread_t other;
    atomic_int calls;
    atomic_bool has_written;
    bool has_written_meanwhile;
} slow_vault;

static void *write_meanwhile(void *user)
{
    slow_vault *state = user;

    state->has_written =
        tarn__s3_put(state->client, state->path, "x", 1, TARN_PUT_REPLACE, NULL) == TARN_OK;
    return NULL;
}

static tarn_status give_slowly(void *user, tarn_options *credentials, int64_t *expires_millis,
                               tarn_error *err)
{
    slow_vault *state = user;

    if (++state->calls == 2) {
        assert_int_equal(pthread_create(&state->other, NULL, write_meanwhile, state), 0);
        for (int i = 0; i < 3000 && !state->has_written; i++)
            tarn__sleep_millis(10);
        state->has_written_meanwhile = state->has_written;
    }
    *expires_millis = tarn__wall_millis() + 3600000;
    return tarn__options_merge(credentials, test_s3_options(), err);
}

TEST(a_renewal_holds_up_no_other_thread_while_the_old_credentials_last)
{
    slow_vault slow = {.path = test_s3_directory()};
    tarn_credentials_provider provider = {give_slowly, &slow};

    assert_ok(tarn__s3_client_new(test_s3_options(), &provider, &slow.client, &test_error));
    test_defer(tarn__s3_io.destroy, slow.client);
    assert_ok(tarn__s3_put(slow.client, slow.path, "x", 1, TARN_PUT_REPLACE, &test_error));
    slow.client->credentials.renew_at_millis = 1;
    assert_ok(tarn__s3_put(slow.client, slow.path, "x", 1, TARN_PUT_REPLACE, &test_error));
    assert_int_equal(slow.calls, 2);
    assert_int_equal(pthread_join(slow.other, NULL), 0);
    assert_true(slow.has_written_meanwhile);
}

TEST(a_failure_of_our_own_does_not_turn_conditional_writes_off)
{
    const char *config = test_format("%s/config", test_directory());
    const char *text = "[work]\nsso_session = work\n";
    tarn_options *options = test_s3_options();
    s3_client *client;

    test_write_file(config, text, strlen(text));
    assert_ok(
        tarn_options_set(options, "s3.container.endpoint", "http://127.0.0.1:1", &test_error));
    assert_ok(tarn_options_set(options, "s3.access-key", "", &test_error));
    assert_ok(tarn_options_set(options, "s3.secret-key", "", &test_error));
    assert_ok(tarn_options_set(options, "s3.auth.profile.file", config, &test_error));
    assert_ok(tarn_options_set(options, "s3.auth.profile.name", "work", &test_error));
    assert_ok(tarn__s3_client_new(options, NULL, &client, &test_error));
    test_defer(tarn__s3_io.destroy, client);
    assert_fails(tarn__s3_put_unseen(client, test_s3_directory(), "x", 1, &test_error),
                 TARN_ERR_UNSUPPORTED, "single sign-on");
    assert_false(client->has_refused_condition);
}

/* Sends nothing. */
static const char *describe_endpoint(const char *key, const char *value)
{
    static const char *const variables[] = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION",
                                            "AWS_DEFAULT_REGION"};
    const s3_settings *settings;
    tarn_options *options;
    s3_client *client;

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        assert_int_equal(unsetenv(variables[i]), 0);
    assert_ok(tarn_options_new(&options, &test_error));
    assert_ok(tarn_options_set(options, key, value, &test_error));
    assert_ok(tarn__s3_client_new(options, NULL, &client, &test_error));
    tarn_options_free(options);
    test_defer(tarn__s3_io.destroy, client);
    if (tarn__s3_read_settings(client, &test_error) != TARN_OK)
        return test_error.message;
    settings = &client->settings;
    return test_format("%s %s %s %s", settings->scheme, settings->host, settings->region,
                       settings->is_path_style ? "path" : "host");
}

TEST(endpoints_and_regions)
{
    assert_string_equal(describe_endpoint("x", ""),
                        "https s3.us-east-1.amazonaws.com us-east-1 host");
    assert_string_equal(describe_endpoint("s3.region", "cn-north-1"),
                        "https s3.cn-north-1.amazonaws.com.cn cn-north-1 host");
    assert_string_equal(describe_endpoint("fs.s3a.endpoint", "s3.eu-west-1.amazonaws.com"),
                        "https s3.eu-west-1.amazonaws.com eu-west-1 host");
    assert_string_equal(describe_endpoint("s3.endpoint", "s3.amazonaws.com"),
                        "https s3.amazonaws.com us-east-1 host");
    assert_string_equal(describe_endpoint("s3a.endpoint", "http://[::1]:9000/"),
                        "http [::1]:9000 us-east-1 path");
    assert_contains(describe_endpoint("s3.path-style-access", "TRUE"), " path");
    assert_contains(describe_endpoint("s3.region", "a/b"), "not an S3 region");
    assert_contains(describe_endpoint("s3.endpoint", "http://me:secret@host"), "a host and port");
    assert_null(strstr(test_error.message, "secret"));
}

static tarn_status note_entry(void *user, const char *name, tarn_file_kind kind, tarn_error *err)
{
    const char **seen = user;

    (void)err;
    *seen = test_format("%s%s%s|", *seen, name, kind == TARN_FILE_DIRECTORY ? "/" : "");
    return TARN_OK;
}

static const char *read_page(const char *content)
{
    const char *xml = test_format("<ListBucketResult xmlns=\"x\">%s</ListBucketResult>", content);
    const char *seen = "";
    tarn__buf token = {0};
    bool has_entries = false;

    if (tarn__s3_read_listing((tarn_str){xml, strlen(xml)}, "p/", note_entry, &seen, &token,
                              &has_entries, &test_error) != TARN_OK)
        seen = test_error.message;
    else if (token.size)
        seen = test_format("%snext %s", seen, (char *)token.data);
    tarn__buf_free(&token);
    return seen;
}

TEST(pages_of_a_listing)
{
    assert_string_equal(read_page("<Prefix>p/</Prefix><Contents><Key>p/</Key></Contents>"
                                  "<Contents><Key>p/a+b%20&amp;&#233;&#x41;</Key></Contents>"
                                  "<CommonPrefixes><Prefix>p/../</Prefix></CommonPrefixes>"
                                  "<CommonPrefixes><Prefix>p/d/</Prefix></CommonPrefixes>"),
                        "a+b%20&\xC3\xA9"
                        "A|d/|");
    assert_string_equal(
        read_page("<Contents><Key>p%2Fa+b%2B</Key></Contents><EncodingType>url</EncodingType>"),
        "a b+|");
    assert_string_equal(read_page("<KeyCount>0</KeyCount><IsTruncated>true</IsTruncated>"
                                  "<NextContinuationToken>t=</NextContinuationToken>"),
                        "next t=");
    assert_contains(read_page("<IsTruncated>true</IsTruncated><NextContinuationToken/>"),
                    "NextContinuationToken");
    assert_contains(read_page("<Contents><Key>elsewhere</Key></Contents>"), "<Key>");
    assert_contains(read_page("<Contents><Key>p/&#0;</Key></Contents>"), "<Key>");
}
