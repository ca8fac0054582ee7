/* Aligned tables. */
#include "cli/cli.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define COLUMN_GAP 2
#define MAX_HEADERS 32

/* One very long cell should not push every other row off the screen. */
#define MAX_PADDED_WIDTH 120

static char *escape(const char *text, size_t size)
{
    char *escaped = NULL;
    size_t escaped_size;
    FILE *stream = open_memstream(&escaped, &escaped_size);
    bool ok;

    if (!stream)
        return NULL;
    cli_put_text(stream, text, size);
    ok = !ferror(stream);
    if (fclose(stream) == 0 && ok)
        return escaped;
    free(escaped);
    return NULL;
}

void cli_cell_text(cli_grid *grid, const char *text, size_t size)
{
    if (grid->count == grid->capacity) {
        size_t capacity = grid->capacity * 2 + 64;
        char **cells = reallocarray(grid->cells, capacity, sizeof *cells);

        if (!cells) {
            grid->failed = true;
            return;
        }
        grid->cells = cells;
        grid->capacity = capacity;
    }
    grid->cells[grid->count] = escape(text, size);
    grid->failed |= !grid->cells[grid->count++];
}

void cli_cell(cli_grid *grid, const char *format, ...)
{
    va_list args;
    char *text;
    int size;

    va_start(args, format);
    size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0) {
        grid->failed = true;
        return;
    }
    cli_cell_text(grid, text, (size_t)size);
    free(text);
}

/* In terminal cells, by the thread's locale. A byte that it cannot read takes one. */
static size_t width_of(const char *text)
{
    size_t size = strlen(text);
    size_t width = 0;

    /* Nothing wider is padded, so the rest of a long cell need not be measured. */
    for (size_t at = 0; at < size && width <= MAX_PADDED_WIDTH;) {
        mbstate_t state = {0};
        wchar_t character;
        size_t length = mbrtowc(&character, text + at, size - at, &state);
        int cells = length <= size - at ? wcwidth(character) : 1;

        width += cells < 0 ? 1 : (size_t)cells;
        at += length <= size - at ? length : 1;
    }
    return width;
}

static void print_row(char *const *cells, size_t count, const size_t *widths,
                      const bool *align_right)
{
    size_t owed = 0; /* blanks are held back, so that no line ends in them */

    for (size_t i = 0; i < count; i++) {
        size_t width = width_of(cells[i]);
        size_t padding = widths[i] > width ? widths[i] - width : 0;
        bool is_right = align_right && align_right[i];

        owed += is_right ? padding : 0;
        if (*cells[i]) {
            printf("%*s%s", (int)owed, "", cells[i]);
            owed = 0;
        }
        owed += COLUMN_GAP + (is_right ? 0 : padding);
    }
    putchar('\n');
}

static void measure(const cli_grid *grid, size_t columns, size_t *widths)
{
    for (size_t i = 0; i < grid->count; i++) {
        size_t width = width_of(grid->cells[i]);

        if (width > widths[i % columns] && width <= MAX_PADDED_WIDTH)
            widths[i % columns] = width;
    }
}

static void print_rows(const cli_grid *grid, size_t columns, const size_t *widths,
                       const bool *align_right)
{
    for (size_t i = 0; i < grid->count; i += columns)
        print_row(grid->cells + i, grid->count - i < columns ? grid->count - i : columns, widths,
                  align_right);
}

static tarn_status print_grids(cli_grid *head, cli_grid *body, size_t columns,
                               const bool *align_right, tarn_error *err)
{
    size_t *widths = calloc(columns + 1, sizeof *widths);
    bool ok = widths && !head->failed && !body->failed;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);

    cli_progress_clear();
    if (ok && columns) {
        measure(head, columns, widths);
        measure(body, columns, widths);
        print_rows(head, columns, widths, align_right);
        print_rows(body, columns, widths, align_right);
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    free(widths);
    cli_grid_free(head);
    cli_grid_free(body);
    return ok ? TARN_OK : cli_out_of_memory(err);
}

tarn_status cli_grid_print_columns(cli_grid *grid, size_t columns, const bool *align_right,
                                   tarn_error *err)
{
    cli_grid head = {0};

    return print_grids(&head, grid, columns, align_right, err);
}

tarn_status cli_grid_print(cli_grid *grid, tarn_error *err)
{
    bool align_right[MAX_HEADERS];
    cli_grid head = {0};
    size_t columns = 0;

    for (const char *at = grid->headers; at && columns < MAX_HEADERS; columns++) {
        size_t size;

        align_right[columns] = *at == '>';
        at += align_right[columns];
        size = strcspn(at, "\t");
        cli_cell_text(&head, at, size);
        at = at[size] ? at + size + 1 : NULL;
    }
    return print_grids(&head, grid, columns, align_right, err);
}

void cli_grid_free(cli_grid *grid)
{
    for (size_t i = 0; i < grid->count; i++)
        free(grid->cells[i]);
    free(grid->cells);
    *grid = (cli_grid){.headers = grid->headers};
}
