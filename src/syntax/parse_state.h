/* What the scanner, the parser and the token filter between them share. */
#ifndef BNN_SYNTAX_PARSE_STATE_H
#define BNN_SYNTAX_PARSE_STATE_H

#include "syntax/tree.h"

typedef struct {
    int kind;
    span place;
    expr *leaf;
} token;

typedef struct {
    compilation *c;
    void *scanner;
    const char *text;
    span place;     /* of the scanner's latest match */
    token previous; /* the last one that the parser got */
    token held;     /* read ahead, and next for the parser */
    bool holding;
    int open_brackets;
    statement_list statements;
    const expr *expression;
} parse_state;

token next_token(parse_state *state);

/* For the scanner's actions: each checks the matched text and makes its leaf. */
expr *scan_name(parse_state *state, const char *text);
expr *scan_number(parse_state *state, const char *text);
expr *scan_string(parse_state *state, const char *text);
_Noreturn void fail_character(parse_state *state, size_t offset);

_Noreturn void fail_syntax(parse_state *state, span place, const char *found,
                           const char *const *expected, size_t count);

#endif
