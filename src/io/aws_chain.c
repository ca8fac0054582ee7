/*
 * Where credentials come from, in the order of AWS's Java SDK. A source that is set up but fails is
 * an error: going on to the next would act as somebody else.
 */
#include "io/aws_sources.h"

#include "base/options.h"
#include "base/text.h"
#include "io/aws_profile.h"

#define MAX_PROFILE_DEPTH 8
#define MAX_ROLE_SECONDS 43200

enum {
    FROM_OPTIONS = 1 << 0,
    FROM_VARIABLES = 1 << 1,
    FROM_WEB_IDENTITY = 1 << 2,
    FROM_PROFILE = 1 << 3,
    FROM_CONTAINER = 1 << 4,
    FROM_INSTANCE = 1 << 5,
    THEN_ASSUME_ROLE = 1 << 6,
    ANONYMOUS = 1 << 7,
    UNKNOWN_CLASS = 1 << 8,
    USUAL_SOURCES =
        FROM_OPTIONS | FROM_VARIABLES | FROM_WEB_IDENTITY | FROM_PROFILE | FROM_CONTAINER
};

/* Hadoop's and the SDK's credential providers, by how their class names start. */
static const struct {
    const char *start;
    unsigned sources;
} PROVIDERS[] = {
    {"Simple", USUAL_SOURCES},
    {"Temporary", USUAL_SOURCES},
    {"Environment", USUAL_SOURCES},
    {"Profile", USUAL_SOURCES},
    {"Default", USUAL_SOURCES},
    {"WebIdentityToken", FROM_WEB_IDENTITY},
    {"ContainerCredentials", FROM_CONTAINER},
    {"InstanceProfile", FROM_INSTANCE},
    {"IAMInstance", FROM_CONTAINER | FROM_INSTANCE},
    {"EC2ContainerCredentials", FROM_CONTAINER | FROM_INSTANCE},
    {"AssumedRole", THEN_ASSUME_ROLE},
    {"Anonymous", ANONYMOUS},
};

static unsigned sources_of_class(tarn_str name)
{
    const char *dot = memrchr(name.data, '.', name.size);

    for (size_t i = 0; dot && i < COUNT_OF(PROVIDERS); i++)
        if (starts_with(dot + 1, PROVIDERS[i].start))
            return PROVIDERS[i].sources;
    return name.size ? UNKNOWN_CLASS : 0;
}

/* What an option with a list of providers allows, or 0 if it is not set. */
static unsigned read_providers(const s3_client *client, s3_settings *settings, const char *option)
{
    const char *rest = tarn__s3_setting(client, option, NULL);
    unsigned sources = 0;
    tarn_str name;

    while (tarn__next_item(&rest, &name))
        sources |= sources_of_class(tarn__trim(name));
    if ((sources & UNKNOWN_CLASS) && !(sources & FROM_OPTIONS))
        tarn__s3_refuse_option(client, settings, option, true,
                               "tarn cannot run that Java class; give the keys or a profile's "
                               "credential_process, and leave the option out");
    return sources;
}

tarn_status tarn__aws_choose_sources(const s3_client *client, s3_settings *settings,
                                     tarn_error *err)
{
    bool has_role = tarn__s3_setting(client, "assumed.role.arn", NULL) != NULL;
    unsigned listed = read_providers(client, settings, "aws.credentials.provider");
    bool uses_instance = false;

    /* As in Hadoop, a list of providers that leaves the role out does not use it. */
    if (listed ? listed & THEN_ASSUME_ROLE : has_role) {
        if (!has_role)
            return tarn__fail(err, TARN_ERR_INVALID,
                              "the credentials provider needs s3.assumed.role.arn");
        listed = read_providers(client, settings, "assumed.role.credentials.provider");
        settings->credential_sources = THEN_ASSUME_ROLE;
    } else {
        settings->is_anonymous = listed == ANONYMOUS;
    }
    settings->credential_sources |=
        listed ? listed & (USUAL_SOURCES | FROM_INSTANCE) : USUAL_SOURCES;
    if (tarn__s3_setting(client, "auth.profile.name", NULL))
        settings->credential_sources &= ~(unsigned)(FROM_VARIABLES | FROM_WEB_IDENTITY);
    if (!tarn__s3_setting(client, "access-key", NULL))
        tarn__s3_refuse_option(client, settings, "security.credential.provider.path", true,
                               "tarn cannot read a Java key store; give the keys themselves, and "
                               "leave the option out");

    tarn_status status = tarn__option_bool(client->options, tarn__s3_key(client, "instance-role"),
                                           &uses_instance, err);
    if (uses_instance)
        settings->credential_sources |= FROM_INSTANCE;
    else if (tarn__s3_key(client, "instance-role"))
        settings->credential_sources &= ~(unsigned)FROM_INSTANCE;
    return status;
}

static bool has_found(const aws_search *search)
{
    return search->found.access_key || search->found.secret_key || search->found.token;
}

static tarn_status from_options(aws_search *search, tarn_error *err)
{
    return tarn__s3_copy_keys(
        &(s3_credentials){tarn__s3_setting(search->client, "access-key", NULL),
                          tarn__s3_setting(search->client, "secret-key", NULL),
                          tarn__s3_setting(search->client, "session-token", NULL)},
        &search->arena, &search->found, err);
}

static tarn_status from_variables(aws_search *search, tarn_error *err)
{
    return tarn__s3_copy_keys(&(s3_credentials){tarn__aws_variable("AWS_ACCESS_KEY_ID"),
                                                tarn__aws_variable("AWS_SECRET_ACCESS_KEY"),
                                                tarn__aws_variable("AWS_SESSION_TOKEN")},
                              &search->arena, &search->found, err);
}

static tarn_status from_web_identity(aws_search *search, tarn_error *err)
{
    aws_role role = {tarn__aws_variable("AWS_ROLE_ARN"),
                     tarn__aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE"),
                     tarn__aws_variable("AWS_ROLE_SESSION_NAME")};

    if (!role.token_file)
        return TARN_OK;
    if (!role.arn)
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
    return tarn__aws_assume_role(search, &role, err);
}

/* ---- Profiles ---- */

static tarn_status from_named_profile(aws_search *search, const char *name, int depth,
                                      tarn_error *err);

/* A profile's keys, or else its command. */
static tarn_status from_profile_itself(aws_search *search, const tarn_options *profile,
                                       tarn_error *err)
{
    const char *command = tarn_options_get(profile, "credential_process");
    tarn_status status =
        tarn__s3_copy_keys(&(s3_credentials){tarn_options_get(profile, "aws_access_key_id"),
                                             tarn_options_get(profile, "aws_secret_access_key"),
                                             tarn_options_get(profile, "aws_session_token")},
                           &search->arena, &search->found, err);

    if (status != TARN_OK || has_found(search))
        return status;
    if (command)
        return tarn__aws_from_process(search, command, err);
    if (tarn_options_get(profile, "sso_session") || tarn_options_get(profile, "sso_start_url"))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "tarn cannot use single sign-on itself; use a profile whose "
                          "credential_process runs `aws configure export-credentials`");
    return TARN_OK;
}

static tarn_status from_credential_source(aws_search *search, tarn_str source, tarn_error *err)
{
    if (tarn__equal_fold(source, "Environment"))
        return from_variables(search, err);
    if (tarn__equal_fold(source, "EcsContainer"))
        return tarn__aws_from_container(search, err);
    if (!tarn__equal_fold(source, "Ec2InstanceMetadata"))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "credential_source must be Environment, EcsContainer or "
                          "Ec2InstanceMetadata");
    if (!(search->client->settings.credential_sources & FROM_INSTANCE))
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "its credential_source is the instance role: set s3.instance-role=true");
    return tarn__aws_from_instance(search, err);
}

/* The credentials with which a profile's role is assumed. */
static tarn_status from_role_source(aws_search *search, const char *name,
                                    const tarn_options *profile, int depth, tarn_error *err)
{
    const char *parent = tarn_options_get(profile, "source_profile");
    const char *source = tarn_options_get(profile, "credential_source");

    if (tarn_options_get(profile, "mfa_serial"))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "tarn cannot ask for the code that mfa_serial needs; use a "
                          "credential_process");
    if (!parent == !source)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "role_arn needs exactly one of source_profile, credential_source and "
                          "web_identity_token_file");
    if (source)
        return from_credential_source(search, str_of(source), err);
    if (strcmp(parent, name) == 0)
        return from_profile_itself(search, profile, err);
    if (depth == MAX_PROFILE_DEPTH)
        return tarn__fail(err, TARN_ERR_INVALID, "source_profile leads round in a circle");
    return from_named_profile(search, parent, depth + 1, err);
}

static tarn_status from_profile_role(aws_search *search, const char *name,
                                     const tarn_options *profile, int depth, tarn_error *err)
{
    aws_role role = {
        tarn_options_get(profile, "role_arn"), tarn_options_get(profile, "web_identity_token_file"),
        tarn_options_get(profile, "role_session_name"), tarn_options_get(profile, "external_id")};
    tarn_status status =
        tarn__option_int(profile, "duration_seconds", 1, MAX_ROLE_SECONDS, &role.seconds, err);

    if (status == TARN_OK && !role.token_file)
        status = from_role_source(search, name, profile, depth, err);
    return status == TARN_OK ? tarn__aws_assume_role(search, &role, err) : status;
}

static tarn_status from_named_profile(aws_search *search, const char *name, int depth,
                                      tarn_error *err)
{
    tarn_options *profile = NULL;
    tarn_status status = tarn__aws_profile_read(search->client, name, &profile, err);

    if (status != TARN_OK)
        goto done;
    /* As in AWS's tools, a source profile's own keys win over its role. */
    if (tarn_options_get(profile, "role_arn") &&
        (depth == 0 || !tarn_options_get(profile, "aws_access_key_id")))
        status = from_profile_role(search, name, profile, depth, err);
    else
        status = from_profile_itself(search, profile, err);
    if (status == TARN_OK && depth > 0 && !has_found(search))
        status = tarn__fail(err, TARN_ERR_PERMISSION, "it has no credentials");
    status = tarn__context(err, status, "AWS profile '%s'", name);
done:
    tarn_options_free(profile);
    return status;
}

static tarn_status from_profile(aws_search *search, tarn_error *err)
{
    const char *name = tarn__aws_profile_name(search->client);
    const char *key = tarn__s3_key(search->client, "auth.profile.name");
    tarn_status status = from_named_profile(search, name ? name : "default", 0, err);

    if (status != TARN_OK || !name || has_found(search))
        return status;
    return tarn__fail(err, TARN_ERR_PERMISSION,
                      "there are no keys for %s '%s': neither [%s] in the credentials file nor "
                      "[profile %s] in the config file has any",
                      key ? key : "AWS_PROFILE", name, name, name);
}

/* ---- The chain ---- */

static tarn_status assume_option_role(aws_search *search, tarn_error *err)
{
    const s3_client *client = search->client;
    aws_role role = {tarn__s3_setting(client, "assumed.role.arn", NULL), NULL,
                     tarn__s3_setting(client, "assumed.role.session.name", NULL),
                     tarn__s3_setting(client, "assumed.role.external.id", NULL),
                     tarn__s3_setting(client, "assumed.role.policy", NULL)};
    const char *key = tarn__s3_key(client, "assumed.role.session.duration");
    int64_t millis = 0;

    /* To Hadoop a bare number is seconds here. */
    if (tarn__option_int(client->options, key, 1, MAX_ROLE_SECONDS, &role.seconds, NULL) !=
        TARN_OK) {
        tarn_status status = tarn__option_millis(client->options, key, &millis, err);

        if (status != TARN_OK)
            return status;
        role.seconds = millis / 1000;
    }
    return tarn__aws_assume_role(search, &role, err);
}

tarn_status tarn__aws_search(aws_search *search, tarn_error *err)
{
    static const struct {
        unsigned source;
        tarn_status (*ask)(aws_search *search, tarn_error *err);
    } CHAIN[] = {
        {FROM_OPTIONS, from_options},
        {FROM_VARIABLES, from_variables},
        {FROM_WEB_IDENTITY, from_web_identity},
        {FROM_PROFILE, from_profile},
        {FROM_CONTAINER, tarn__aws_from_container},
        {FROM_INSTANCE, tarn__aws_from_instance},
    };
    unsigned sources = search->client->settings.credential_sources;
    unsigned asked = search->source ? sources & search->source : sources;

    for (size_t i = 0; i < COUNT_OF(CHAIN) && !has_found(search); i++) {
        tarn_status status = asked & CHAIN[i].source ? CHAIN[i].ask(search, err) : TARN_OK;

        if (status != TARN_OK)
            return status;
        if (has_found(search))
            search->source = CHAIN[i].source;
    }
    return sources & THEN_ASSUME_ROLE ? assume_option_role(search, err) : TARN_OK;
}
