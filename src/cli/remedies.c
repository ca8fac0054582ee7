#include "cli/remedies.h"

#include "cli/cli.h"

/* Where a remedy takes the name of the error's object, it goes between `before` and `after`. */
static const struct {
    const char *before;
    const char *placeholder;
    const char *after;
} spellings[] = {
    [TARN_REMEDY_WAREHOUSE] = {"--warehouse"},
    [TARN_REMEDY_FORCE] = {"check --warehouse, or give --force"},
    [TARN_REMEDY_CASCADE] = {"--cascade"},
    [TARN_REMEDY_COPY] = {"`tarn table rename --copy`"},
    [TARN_REMEDY_OR_REPLACE] = {"`tarn view create --or-replace`"},
    [TARN_REMEDY_PRIMARY_KEY] = {"--primary-key"},
    [TARN_REMEDY_REPAIR] = {"`tarn repair`"},
    [TARN_REMEDY_RELEASE_LOCK] = {"`tarn lock release ", "ID", "`"},
    [TARN_REMEDY_RENAME_VIEW] = {"`tarn view rename`"},
    [TARN_REMEDY_DROP_TABLE] = {"`tarn table drop`"},
    [TARN_REMEDY_REBUILD_INDEX] = {"`tarn index --rebuild`"},
    [TARN_REMEDY_DEEP_INDEX] = {"`tarn index --deep`"},
    [TARN_REMEDY_PLAN] = {"`tarn plan`"},
    [TARN_REMEDY_INTO_COLUMN] = {"--into COLUMN"},
    [TARN_REMEDY_ARRAYS] = {"--arrays rows or --arrays value"},
    [TARN_REMEDY_DATE_ORDER] = {"--date-order dmy or mdy"},
    [TARN_REMEDY_LOAD_FILE] = {"`tarn load` rewrites it"},
    [TARN_REMEDY_FILL_COLUMN] = {"`tarn load` takes --column NAME=EXPR or --partition NAME=VALUE"},
    [TARN_REMEDY_CAST_COLUMN] = {"cast it with --column 'NAME=NAME::TYPE'"},
    [TARN_REMEDY_PARTITION] = {"--partition ", "COLUMN", "=VALUE"},
    [TARN_REMEDY_MIGRATE] = {"check --uri, or run `tarn migrate up`"},
    [TARN_REMEDY_OWNER_SCRIPT] = {"`tarn migrate sql --role ROLE` prints it"},
    [TARN_REMEDY_EXPORT] = {"`tarn migrate export`"},
    [TARN_REMEDY_ON_CONFLICT] = {"see --on-conflict and --exclude"},
    [TARN_REMEDY_EXPIRE] = {"`tarn expire`"},
    [TARN_REMEDY_EXPIRE_ORPHANS] = {"`tarn expire --orphans`"},
    [TARN_REMEDY_CHECK] = {"`tarn check`"},
    [TARN_REMEDY_ROLLBACK] = {"`tarn table rollback`"},
    [TARN_REMEDY_DROP_TAG] = {"`tarn tag drop`"},
    [TARN_REMEDY_DROP_BRANCH] = {"`tarn branch drop`"},
};

static cli_hint spell(tarn_remedy remedy, tarn_str name)
{
    cli_hint hint = {""};

    if ((size_t)remedy >= sizeof spellings / sizeof *spellings || !spellings[remedy].before)
        return hint;
    const char *before = spellings[remedy].before;
    const char *after = spellings[remedy].after;

    if (!after)
        (void)snprintf(hint.text, sizeof hint.text, " (%s)", before);
    else if (name.size == 0)
        (void)snprintf(hint.text, sizeof hint.text, " (%s%s%s)", before,
                       spellings[remedy].placeholder, after);
    else
        (void)snprintf(hint.text, sizeof hint.text, " (%s%.*s%s)", before, (int)name.size,
                       name.data, after);
    return hint;
}

cli_hint cli_remedy_hint(tarn_remedy remedy)
{
    return spell(remedy, (tarn_str){"", 0});
}

cli_hint cli_error_hint(const tarn_error *err)
{
    return spell(tarn_error_remedy(err), tarn_error_object_name(err));
}

void cli_warn_with_remedy(void *user, const char *message, tarn_remedy remedy)
{
    (void)user;
    cli_warn("%s%s", message, cli_remedy_hint(remedy).text);
}
