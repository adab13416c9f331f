/* Skims rows of standard CSV: counts the cells that can teach a survey nothing, and lists the rest.
 * csv_input/skimming.py says when that is safe. */
#include "native.h"

/* The CELL_ bits of a number as programs print it, or CELL_ANY for all else. */
static int cell_class(Span in) {
    in.at += *in.at == '-';
    const uint8_t *first = in.at;
    size_t digits = skip_digits(&in);
    if (digits == 0 || digits > 18 || (digits > 1 && *first == '0')) return CELL_ANY;
    int length = digits > 7 ? CELL_LONG : 0;
    if (in.at == in.end) return CELL_INTEGER | length;
    if (*in.at == '.' && (in.at++, !skip_digits(&in))) return CELL_ANY;
    if (span_size(in) > 2 && in.at[0] == 'e' && in.at[1] == '-') {
        in.at += 2;
        skip_digits(&in);
    }
    if (digits > 5 && !(in.end[-1] == '0' && in.end[-2] == '.')) length = CELL_LONG;
    return in.at == in.end ? CELL_DECIMAL | length : CELL_ANY;
}

/* Moves past a cell whose opening quote is at `in`. A CR inside needs a closer look. */
static bool take_quoted(Span *in, Span *cell, int64_t *breaks) {
    for (cell->at = ++in->at; in->at < in->end && *in->at != '\r'; in->at++) {
        *breaks += *in->at == '\n';
        if (*in->at != '"') continue;
        cell->end = in->at++;
        if (in->at == in->end || *in->at != '"') return true;
    }
    return false;
}

/* Whether each line of a row has a whole row's separators, as when stray quotes join rows. */
static bool looks_like_rows(Span row, uint8_t delimiter, size_t width) {
    size_t cells = 1;
    for (const uint8_t *at = row.at; at < row.end; at++) {
        if (*at == '\n' && cells != width) return false;
        cells = *at == '\n' ? 1 : cells + (*at == delimiter);
    }
    return width > 1 && cells == width;
}

/* Unicode's spaces start with these bytes, or with one below '!'. */
static bool surely_visible(Span cell) {
    return cell.at < cell.end && *cell.at > ' ' && *cell.at != 0xc2 &&
           (*cell.at < 0xe1 || *cell.at > 0xe3);
}

/* Splits the row at `in` into `skim->cells`, and gives its lines, or 0 if it is not standard. */
static int64_t take_row(Skim *skim, Span *in) {
    Span row = *in;
    int64_t breaks = 0;
    bool visible = false;
    for (size_t column = 0; column < skim->width; column++) {
        Span *cell = &skim->cells[column];
        if (column && (in->at == in->end || *in->at++ != skim->delimiter)) return 0;
        if (in->at < in->end && *in->at == '"') {
            if (!take_quoted(in, cell, &breaks)) return 0;
        } else {
            const uint8_t *at = cell->at = in->at;
            while (at < in->end && !skim->ends_cell[*at]) at++;
            cell->end = in->at = at;
        }
        visible = visible || surely_visible(*cell);
    }
    row.end = in->at;
    in->at += in->at < in->end && *in->at == '\r';
    if (!visible || in->at == in->end || *in->at++ != '\n') return 0;
    size_t size = span_size(row);
    if (size == span_size(skim->header) && memcmp(row.at, skim->header.at, size) == 0) return 0;
    return breaks && looks_like_rows(row, skim->delimiter, skim->width) ? 0 : breaks + 1;
}

static int64_t characters_in(Span cell) {
    int64_t count = 0, quotes = 0;
    for (const uint8_t *at = cell.at; at < cell.end; at++) {
        count += (*at & 0xc0) != 0x80;
        quotes += *at == '"';
    }
    return count - quotes / 2;
}

static void tally_row(Skim *skim, const uint8_t *origin) {
    for (size_t column = 0; column < skim->width; column++) {
        Span cell = skim->cells[column];
        CellTally *tally = &skim->tallies[column];
        if ((int64_t)span_size(cell) > tally->longest) {
            int64_t characters = characters_in(cell);
            if (characters > tally->longest) tally->longest = characters;
        }
        if (cell.at == cell.end || skim->known[column] & CELL_ANY) continue;
        int class = cell_class(cell);
        if (class & ~skim->known[column]) {
            int64_t entry[] = {(int64_t)column, skim->lines, cell.at - origin, cell.end - origin};
            vec_append(&skim->others, entry, sizeof entry);
        } else {
            ++*(class & CELL_INTEGER ? &tally->integers : &tally->decimals);
        }
    }
}

size_t skim_rows(Skim *skim, Span text) {
    const uint8_t ends[] = {skim->delimiter, '"', '\r', '\n'};
    for (size_t i = 0; i < sizeof ends; i++) skim->ends_cell[ends[i]] = true;
    Span rest = text;
    for (int64_t lines; ; skim->lines += lines, skim->rows++) {
        size_t end = (size_t)(rest.at - text.at);
        if (!(lines = take_row(skim, &rest))) return end;
        tally_row(skim, text.at);
    }
}
