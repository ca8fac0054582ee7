/* Credentials from this machine's own services: a container's agent, and EC2's instance metadata.
 */
#include "io/aws_sources.h"

#include "base/text.h"
#include "io/aws_profile.h"

#define CONTAINER_ADDRESS "http://169.254.170.2"
#define INSTANCE_ADDRESS "http://169.254.169.254"
#define INSTANCE_ADDRESS_IPV6 "http://[fd00:ec2::254]"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"

/* `header` may be NULL. */
static tarn_status ask(aws_search *search, const char *service, const aws_endpoint *endpoint,
                       const char *method, const char *header, const char **body, tarn_error *err)
{
    http_request request = {service, method, .is_for_credentials = true, .is_local = true};

    request.url = tarn__arena_printf(&search->arena, "%s://%s%s", endpoint->scheme, endpoint->host,
                                     endpoint->path);
    if (!request.url || (header && !http_add_header(&request, header)))
        return tarn__out_of_memory(err);
    return tarn__aws_call(search, &request, body, err);
}

/* ---- Containers: ECS, and EKS Pod Identity ---- */

tarn_status tarn__aws_container_endpoint(aws_search *search, aws_endpoint *out, tarn_error *err)
{
    const char *path = tarn__aws_variable(RELATIVE_URI);
    const char *address = tarn__aws_variable(FULL_URI);

    *out = (aws_endpoint){0};
    if (!path && !address)
        return TARN_OK;
    if (path && *path != '/')
        return tarn__fail(err, TARN_ERR_INVALID, RELATIVE_URI " must start with a slash");
    if (path) {
        const char *base = tarn__s3_setting(search->client, "container.endpoint",
                                            "AWS_CONTAINER_SERVICE_ENDPOINT");

        base = base ? base : CONTAINER_ADDRESS;
        address =
            tarn__arena_printf(&search->arena, "%s%s", base, path + tarn__ends_with(base, "/"));
    }
    if (!address)
        return tarn__out_of_memory(err);
    tarn_status status = tarn__aws_endpoint_parse(address, false, "the container's endpoint",
                                                  &search->arena, out, err);

    if (status != TARN_OK || strcmp(out->scheme, "https") == 0 ||
        tarn__aws_host_is_container_agent(out->host))
        return status;
    return tarn__fail(err, TARN_ERR_INVALID,
                      "the container's endpoint needs https://, since %s is neither loopback nor "
                      "the agent of ECS or EKS",
                      out->host);
}

/* `*header` stays NULL if there is no token. */
static tarn_status read_authorization(aws_search *search, const char **header, tarn_error *err)
{
    const char *file = tarn__aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const char *token = tarn__aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");

    if (!file && !token)
        return TARN_OK;
    tarn_status status = file ? tarn__aws_read_token(search, file, &token, err)
                              : tarn__aws_check_text(token, "the container's token", err);
    if (status != TARN_OK)
        return status;
    *header = tarn__arena_printf(&search->arena, "Authorization: %s", token);
    return *header ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status ask_container(aws_search *search, tarn_error *err)
{
    const char *header = NULL;
    aws_endpoint endpoint;
    const char *body;
    tarn_status status = tarn__aws_container_endpoint(search, &endpoint, err);

    if (status != TARN_OK || !endpoint.host)
        return status;
    status = read_authorization(search, &header, err);
    if (status != TARN_OK)
        return status;
    status = ask(search, "container", &endpoint, "GET", header, &body, err);
    return status == TARN_OK ? tarn__aws_read_json(search, body, false, err) : status;
}

tarn_status tarn__aws_from_container(aws_search *search, tarn_error *err)
{
    tarn_status status = ask_container(search, err);

    return tarn__context(err, status, "cannot get the container's credentials");
}

/* ---- EC2's instance metadata service, version 2 ---- */

tarn_status tarn__aws_instance_endpoint(aws_search *search, aws_endpoint *out, tarn_error *err)
{
    const char *address = tarn__s3_setting(search->client, "instance-role.endpoint",
                                           "AWS_EC2_METADATA_SERVICE_ENDPOINT");
    const char *mode = tarn__aws_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE");
    tarn_options *profile = NULL;
    tarn_status status = tarn__aws_profile_read_current(search->client, &profile, err);

    if (!address)
        address = tarn_options_get(profile, "ec2_metadata_service_endpoint");
    if (!mode)
        mode = tarn_options_get(profile, "ec2_metadata_service_endpoint_mode");
    if (!address)
        address = mode && tarn__equal_fold(str_of(mode), "IPv6") ? INSTANCE_ADDRESS_IPV6
                                                                 : INSTANCE_ADDRESS;
    if (status == TARN_OK)
        status = tarn__aws_endpoint_parse(address, false, "the instance metadata endpoint",
                                          &search->arena, out, err);
    tarn_options_free(profile);
    return status;
}

/* `path` and `header` are NULL when out of memory. */
static tarn_status ask_metadata(aws_search *search, aws_endpoint endpoint, const char *method,
                                const char *path, const char *header, const char **body,
                                tarn_error *err)
{
    if (!path || !header)
        return tarn__out_of_memory(err);
    endpoint.path = path;
    return ask(search, "instance metadata", &endpoint, method, header, body, err);
}

static tarn_status ask_instance(aws_search *search, aws_endpoint endpoint, tarn_error *err)
{
    const char *text;
    tarn_status status = ask_metadata(search, endpoint, "PUT", "/latest/api/token",
                                      "X-aws-ec2-metadata-token-ttl-seconds: 600", &text, err);

    if (status != TARN_OK)
        return status;
    status = tarn__aws_check_text(text, "the metadata token", err);
    if (status != TARN_OK)
        return status;
    const char *header = tarn__arena_printf(&search->arena, "X-aws-ec2-metadata-token: %s", text);

    status = ask_metadata(search, endpoint, "GET", ROLES_PATH, header, &text, err);
    if (status == TARN_ERR_PERMISSION)
        tarn__error_append(err, "; has the instance a role?");
    if (status != TARN_OK)
        return status;
    const char *path =
        tarn__arena_printf(&search->arena, ROLES_PATH "%.*s", (int)strcspn(text, "\r\n"), text);

    status = ask_metadata(search, endpoint, "GET", path, header, &text, err);
    return status == TARN_OK ? tarn__aws_read_json(search, text, false, err) : status;
}

tarn_status tarn__aws_from_instance(aws_search *search, tarn_error *err)
{
    const char *disabled = tarn__aws_variable("AWS_EC2_METADATA_DISABLED");
    aws_endpoint endpoint;
    tarn_status status =
        disabled && tarn__equal_fold(str_of(disabled), "true")
            ? tarn__fail(err, TARN_ERR_PERMISSION, "AWS_EC2_METADATA_DISABLED is true")
            : tarn__aws_instance_endpoint(search, &endpoint, err);

    if (status == TARN_OK)
        status = ask_instance(search, endpoint, err);
    return tarn__context(err, status, "cannot get the instance role's credentials");
}
