/* Default addresses and the guards on others, as strings: these tests send nothing. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/aws_signature.h"
#include "io/aws_sources.h"
#include "support/test.h"

#define E (&test_error)
#define NOBODY 65534

static void unset_variable(void *name)
{
    unsetenv(name);
}

static void set_variable(const char *name, const char *value)
{
    assert_int_equal(setenv(name, value, 1), 0);
    test_defer(unset_variable, (void *)name);
}

static void free_search(void *memory)
{
    aws_search *search = memory;

    tarn__arena_free(&search->arena);
    tarn__s3_io.destroy(search->client);
    free(search);
}

/* With no variable that names a source, and `config` as the config file. No settings are read. */
static aws_search *new_search(const char *options, const char *config)
{
    const char *path = test_format("%s/config", test_directory());
    aws_search *search = calloc(1, sizeof *search);

    for (size_t i = 0; environ[i];)
        if (starts_with(environ[i], "AWS_") && !starts_with(environ[i], "AWS_SHARED_"))
            unsetenv(test_format("%.*s", (int)strcspn(environ[i], "="), environ[i]));
        else
            i++;
    assert_int_equal(setenv("AWS_EC2_METADATA_DISABLED", "true", 1), 0);
    test_write_file(path, config, strlen(config));
    assert_int_equal(setenv("AWS_CONFIG_FILE", path, 1), 0);
    assert_non_null(search);
    assert_ok(tarn__s3_client_new(options_of(options), NULL, &search->client, E));
    test_defer(free_search, search);
    return search;
}

static const char *url_of(aws_endpoint endpoint)
{
    return test_format("%s://%s%s", endpoint.scheme, endpoint.host, endpoint.path);
}

static const char *s3_of(const char *options, const char *config)
{
    s3_client *client = new_search(options, config)->client;

    if (tarn__s3_read_settings(client, E) != TARN_OK)
        return test_error.message;
    return test_format("%s %s %s", client->settings.host, client->settings.region,
                       client->settings.is_path_style ? "path" : "host");
}

TEST(a_hosts_name_gives_the_region)
{
    static const char *const cases[][2] = {
        {"bucket.vpce-1a2b3c4d-5e6f.s3.eu-west-1.vpce.amazonaws.com", "eu-west-1 host"},
        {"bucket.vpce-1a-cn-north-1a.s3.cn-north-1.vpce.amazonaws.com.cn", "cn-north-1 host"},
        {"s3-fips.dualstack.us-gov-west-1.amazonaws.com", "us-gov-west-1 host"},
        {"s3-ap-south-1.amazonaws.com", "ap-south-1 host"},
        {"s3-external-1.amazonaws.com", "us-east-1 host"},
        {"oss-cn-hangzhou.aliyuncs.com", "of-profile host"},
        {"minio:9000", "of-profile path"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            s3_of(test_format("s3.endpoint=%s", cases[i][0]), "[default]\nregion=of-profile"),
            test_format("%s %s", cases[i][0], cases[i][1]));
}

TEST(a_profile_gives_the_region_and_the_endpoint)
{
    assert_string_equal(s3_of(NULL, "[profile default]\nregion = eu-west-3"),
                        "s3.eu-west-3.amazonaws.com eu-west-3 host");
    assert_string_equal(s3_of(NULL, "[default]\nendpoint_url=a\ns3=\n addressing_style=virtual"),
                        "a us-east-1 host");
    assert_string_equal(s3_of(NULL,
                              "[services x]\nsts =\n endpoint_url = c\ns3 =\n endpoint_url = b\n"
                              "[default]\nendpoint_url = a\nservices = x"),
                        "b us-east-1 path");
}

TEST(a_customers_key_is_not_sent_in_the_clear)
{
    assert_contains(s3_of("s3.endpoint=http://minio;s3.sse.type=SSE-C", ""), "needs an https://");
}

static const char *sts_of(const char *options)
{
    aws_search *search = new_search(options, "");
    aws_endpoint endpoint;
    const char *region;

    assert_ok(tarn__s3_read_settings(search->client, E));
    assert_ok(tarn__aws_sts_endpoint(search, &endpoint, &region, E));
    return test_format("%s %s", url_of(endpoint), region);
}

TEST(the_address_of_sts)
{
    assert_string_equal(sts_of("s3.region=cn-north-1"),
                        "https://sts.cn-north-1.amazonaws.com.cn/ cn-north-1");
    assert_string_equal(
        sts_of("s3.region=eu-west-1;s3.assumed.role.sts.endpoint=sts.amazonaws.com"),
        "https://sts.amazonaws.com/ us-east-1");
}

TEST(the_address_of_instance_metadata)
{
    aws_search *search = new_search(NULL, "");
    aws_endpoint endpoint;

    assert_ok(tarn__aws_instance_endpoint(search, &endpoint, E));
    assert_string_equal(url_of(endpoint), "http://169.254.169.254/");
    set_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6");
    assert_ok(tarn__aws_instance_endpoint(search, &endpoint, E));
    assert_string_equal(url_of(endpoint), "http://[fd00:ec2::254]/");
}

static const char *container_of(const char *variable, const char *value)
{
    aws_search *search = new_search(NULL, "");
    aws_endpoint endpoint;

    set_variable(variable, value);
    return tarn__aws_container_endpoint(search, &endpoint, E) == TARN_OK ? url_of(endpoint)
                                                                         : test_error.message;
}

TEST(a_containers_token_goes_only_to_its_agent_or_over_tls)
{
    static const char *const allowed[] = {"http://169.254.170.23/v1", "http://[fd00:ec2::23]:80/v1",
                                          "http://[::1]/", "https://example.com/a?b=c"};
    static const char *const refused[] = {"http://example.com/", "http://127.0.0.1.example.com/",
                                          "http://169.254.170.24/"};
    const char *full = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    const char *relative = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";

    assert_string_equal(container_of(relative, "/v2/id"), "http://169.254.170.2/v2/id");
    assert_contains(container_of(relative, "@example.com/"), "must start with a slash");
    assert_contains(container_of(full, "http://localhost:1@example.com/"), "a host and port");
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        assert_string_equal(container_of(full, allowed[i]), allowed[i]);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_contains(container_of(full, refused[i]), "needs https://");
}

static void restore_home(void *home)
{
    assert_int_equal(home ? setenv("HOME", home, 1) : unsetenv("HOME"), 0);
}

/* No variable names a container's agent, so the search ends with the profile. */
TEST(a_home_that_cannot_be_entered_holds_no_profile)
{
    aws_search *search = new_search("s3.instance-role.endpoint=http://127.0.0.1:1;"
                                    "s3.container.endpoint=http://127.0.0.1:1;"
                                    "s3.assumed.role.sts.endpoint=http://127.0.0.1:1",
                                    "");
    const char *home = test_format("%s/home", test_directory());
    uid_t user = geteuid();

    test_defer(restore_home, getenv("HOME") ? (void *)test_format("%s", getenv("HOME")) : NULL);
    assert_int_equal(mkdir(home, 0) | setenv("HOME", home, 1) | unsetenv("AWS_CONFIG_FILE"), 0);
    assert_ok(tarn__s3_read_settings(search->client, E));
    assert_int_equal(seteuid(user ? user : NOBODY), 0);
    tarn_status by_default = tarn__aws_search(search, E);

    set_variable("AWS_CONFIG_FILE", test_format("%s/config", home));
    tarn_status when_named = tarn__aws_search(search, E);

    assert_int_equal(seteuid(user) | rmdir(home), 0);
    assert_int_equal(by_default, TARN_OK);
    assert_int_equal(search->source, 0);
    assert_fails(when_named, TARN_ERR_PERMISSION, "home/config: cannot open it");
}

/* The case "get-vanilla" of AWS's published test suite. */
TEST(a_signature_matches_the_published_example)
{
    s3_credentials keys = {"AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"};
    aws_signer signer = {&keys, "service", "us-east-1", INT64_C(1440938160000)};
    http_request request = {"", "GET", "https://example.amazonaws.com/"};

    assert_ok(tarn__aws_sign(&signer, &request, &new_search(NULL, "")->arena, E));
    assert_contains(request.headers[request.header_count - 1],
                    "Signature=5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31");
}
