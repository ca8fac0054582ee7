/* Credentials for a role, from AWS's Security Token Service (STS). */
#include "io/aws_sources.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "io/aws_profile.h"
#include "io/aws_signature.h"
#include "io/s3_reply.h"

static const char *choose_address(aws_search *search, const tarn_options *profile,
                                  const char *region)
{
    const char *choices[] = {
        tarn__s3_setting(search->client, "assumed.role.sts.endpoint", "AWS_ENDPOINT_URL_STS"),
        tarn__aws_variable("AWS_ENDPOINT_URL"), tarn_options_get(profile, "sts.endpoint_url"),
        tarn_options_get(profile, "endpoint_url")};

    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i])
            return choices[i];
    return tarn__aws_default_host("sts", region, &search->arena);
}

tarn_status tarn__aws_sts_endpoint(aws_search *search, aws_endpoint *out, const char **region,
                                   tarn_error *err)
{
    const char *given = tarn__s3_setting(search->client, "assumed.role.sts.endpoint.region", NULL);
    tarn_options *profile = NULL;
    const char *address;
    tarn_str named;

    *region = given ? given : search->client->settings.region;
    tarn_status status = tarn__aws_check_region(*region, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__aws_profile_read_current(search->client, &profile, err);
    if (status != TARN_OK)
        goto done;
    address = choose_address(search, profile, *region);
    status = address ? tarn__aws_endpoint_parse(address, true, "the STS endpoint", &search->arena,
                                                out, err)
                     : tarn__out_of_memory(err);
    if (status != TARN_OK || given)
        goto done;
    named = tarn__aws_host_region(out->host);
    if (named.size && !(*region = tarn__arena_strndup(&search->arena, named.data, named.size)))
        status = tarn__out_of_memory(err);
done:
    tarn_options_free(profile);
    return status;
}

static void add_field(tarn__buf *form, const char *name, const char *value)
{
    if (!value)
        return;
    tarn__buf_printf(form, "&%s=", name);
    tarn__percent_encode(form, str_of(value), "");
}

static tarn_status write_form(aws_search *search, const aws_role *role, tarn__buf *form,
                              tarn_error *err)
{
    const char *token = NULL;
    tarn_status status =
        role->token_file ? tarn__aws_read_token(search, role->token_file, &token, err) : TARN_OK;

    if (status != TARN_OK)
        return status;
    tarn__buf_printf(form, "Action=AssumeRole%s&Version=2011-06-15",
                     token ? "WithWebIdentity" : "");
    add_field(form, "RoleArn", role->arn);
    add_field(form, "RoleSessionName", role->session_name);
    if (!role->session_name)
        tarn__buf_printf(form, "&RoleSessionName=tarn-%" PRId64, tarn__wall_millis());
    add_field(form, "WebIdentityToken", token);
    add_field(form, "ExternalId", token ? NULL : role->external_id);
    add_field(form, "Policy", role->policy);
    if (role->seconds)
        tarn__buf_printf(form, "&DurationSeconds=%" PRId64, role->seconds);
    return tarn__buf_status(form, err);
}

static tarn_status read_element(aws_search *search, const char *xml, const char *name,
                                const char **out, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status = tarn__xml_text(str_of(xml), name, &text, err);
    tarn_str value = tarn__trim(xml_of(&text));

    *out = tarn__arena_strndup(&search->arena, value.data, value.size);
    tarn__buf_free(&text);
    if (status == TARN_ERR_NOMEM || !*out)
        return tarn__out_of_memory(err);
    return **out ? TARN_OK : tarn__fail(err, TARN_ERR_PERMISSION, "the answer has no %s", name);
}

static tarn_status read_answer(aws_search *search, const char *xml, tarn_error *err)
{
    static const char *const NAMES[] = {"AccessKeyId", "SecretAccessKey", "SessionToken",
                                        "Expiration"};
    const char *expiration = NULL;
    const char **parts[] = {&search->found.access_key, &search->found.secret_key,
                            &search->found.token, &expiration};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        tarn_status status = read_element(search, xml, NAMES[i], parts[i], err);

        if (status != TARN_OK)
            return status;
    }
    return tarn__aws_set_expiry(search, expiration, err);
}

static tarn_status post_form(aws_search *search, tarn_bytes form, bool is_signed, tarn_error *err)
{
    http_request request = {"STS", "POST", .body = form, .is_for_credentials = true};
    aws_signer signer = {&search->found, "sts", .now_millis = tarn__wall_millis()};
    aws_endpoint endpoint;
    const char *xml;
    tarn_status status = tarn__aws_sts_endpoint(search, &endpoint, &signer.region, err);

    if (status != TARN_OK)
        return status;
    request.url = tarn__arena_printf(&search->arena, "%s://%s%s", endpoint.scheme, endpoint.host,
                                     endpoint.path);
    if (!request.url ||
        !http_add_header(&request, "Content-Type: application/x-www-form-urlencoded"))
        return tarn__out_of_memory(err);
    if (is_signed && (status = tarn__aws_sign(&signer, &request, &search->arena, err)) != TARN_OK)
        return status;
    status = tarn__aws_call(search, &request, &xml, err);
    return status == TARN_OK ? read_answer(search, xml, err) : status;
}

tarn_status tarn__aws_assume_role(aws_search *search, const aws_role *role, tarn_error *err)
{
    tarn__buf form = {0};
    tarn_status status = role->token_file ? TARN_OK : tarn__s3_check_keys(&search->found, err);

    if (status == TARN_OK)
        status = write_form(search, role, &form, err);
    if (status == TARN_OK)
        status = post_form(search, (tarn_bytes){form.data, form.size}, !role->token_file, err);
    tarn__buf_free(&form);
    return tarn__context(err, status, "cannot assume the role %s", role->arn);
}
