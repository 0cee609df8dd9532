package statement

import "strings"

// maxNesting bounds the depth of parentheses. Deeper text is Unknown.
const maxNesting = 1000

type tokenKind uint8

const (
	endOfText  tokenKind = iota
	word                 // A keyword or a bare name.
	quotedName           // In backticks.
	stringLiteral
	numberLiteral
	symbol   // One byte of punctuation.
	variable // ${name}
	hint     // /*+ ... */
	comment
	// unreadable is the rest of the text, from where Hive rejects it or might read it in two ways.
	unreadable
)

type token struct {
	kind tokenKind
	text string
}

// is reports whether the token is this keyword, which must be in upper case.
func (t token) is(keyword string) bool {
	return t.kind == word && len(t.text) == len(keyword) && strings.EqualFold(t.text, keyword)
}

// match returns the keyword that the token spells, or nothing.
func (t token) match(keywords ...string) string {
	for _, keyword := range keywords {
		if t.is(keyword) {
			return keyword
		}
	}
	return ""
}

func (t token) isAny(keywords ...string) bool { return t.match(keywords...) != "" }

func (t token) isSymbol(c byte) bool { return t.kind == symbol && t.text[0] == c }

func (t token) isLiteral() bool {
	return t.kind == stringLiteral || t.kind == numberLiteral || t.isAny("TRUE", "FALSE")
}

// unquoted drops the quotes of a name or a string. It leaves escapes as they are.
func (t token) unquoted() string {
	if t.kind == quotedName || t.kind == stringLiteral {
		return t.text[1 : len(t.text)-1]
	}
	return t.text
}

// lexer splits text where Hive's HiveLexer.g does. It is a value: copy it to look ahead.
type lexer struct {
	text  string
	pos   int
	depth int // Open parentheses.
}

// next returns the next token that is not a comment or a hint.
func (l *lexer) next() token {
	for {
		if t := l.scan(); t.kind != comment && t.kind != hint {
			return t
		}
	}
}

func (l *lexer) scan() token {
	for l.pos < len(l.text) && classes[l.text[l.pos]] == space {
		l.pos++
	}
	rest := l.text[l.pos:]
	if rest == "" {
		return token{}
	}
	kind, length := measure(rest)
	switch rest[0] {
	case '(':
		l.depth++
	case ')':
		l.depth--
	}
	if length <= 0 || l.depth < 0 || l.depth > maxNesting {
		kind, length = unreadable, len(rest)
	}
	l.pos += length
	return token{kind, rest[:length]}
}

// measure returns the kind and length of the token that s starts with, or no length if there is none.
func measure(s string) (tokenKind, int) {
	switch c := s[0]; {
	case classes[c] == letter:
		return word, wordLength(s)
	case classes[c] == digit:
		if n := skipDigits(s, 0); n < len(s) && !isWordByte(s[n]) && s[n] != '.' {
			return numberLiteral, n // Plain integers fill long statements, and need only one reading.
		}
		// Names may start with a digit, and the longer reading wins: 1st is a name, 1.0insert two tokens.
		name, number := wordLength(s), numberLength(s)
		if name > number && !strings.EqualFold(s[:2], "0x") {
			return word, name
		}
		return numberLiteral, max(name, number)
	case classes[c] == punctuation && c != '-' && c != '/' && c != '$':
		return symbol, 1 // These start nothing longer, so they skip the checks below.
	case c == '\'' || c == '"':
		return stringLiteral, stringLength(s)
	case c == '`':
		return quotedName, quotedNameLength(s)
	case c == '_':
		return word, charsetLength(s)
	case strings.HasPrefix(s, "--"):
		return comment, lengthUntilAny(s, "\r\n")
	case strings.HasPrefix(s, "/*+"):
		return hint, blockCommentLength(s)
	case strings.HasPrefix(s, "/*"):
		return comment, blockCommentLength(s)
	case strings.HasPrefix(s, "${"):
		return variable, variableLength(s)
	case classes[c] == punctuation:
		return symbol, 1
	}
	return unreadable, 0
}

const (
	space = iota + 1
	punctuation
	letter
	digit
	underscore
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		space:       " \t\r\n",
		punctuation: ".:,;()[]{}=<>!/+-*%&~|^?$",
		letter:      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit:       "0123456789",
		underscore:  "_",
	} {
		for _, c := range members {
			table[c] = class
		}
	}
	return table
}()

func isWordByte(c byte) bool { return classes[c] >= letter }

func wordLength(s string) int {
	n := 0
	for n < len(s) && isWordByte(s[n]) {
		n++
	}
	return n
}

// charsetLength measures a name such as _UTF-8, inside which two dashes start no comment.
func charsetLength(s string) int {
	n := 0
	for n < len(s) && (isWordByte(s[n]) || s[n] == '-' || s[n] == '.' || s[n] == ':') {
		n++
	}
	return n
}

func skipDigits(s string, n int) int {
	for n < len(s) && classes[s[n]] == digit {
		n++
	}
	return n
}

func numberLength(s string) int {
	whole := skipDigits(s, 0)
	n := whole
	if n < len(s) && s[n] == '.' {
		n = skipDigits(s, n+1)
	}
	if hasAnyAt(s, n, "eE") {
		digits := n + 1
		if hasAnyAt(s, digits, "+-") {
			digits++
		}
		if end := skipDigits(s, digits); end > digits {
			n = end
		}
	}
	switch {
	case hasAnyAt(s, n, "bB") && hasAnyAt(s, n+1, "dD"):
		return n + 2
	case hasAnyAt(s, n, "dD"), n == whole && hasAnyAt(s, n, "lLsSyYbBkKmMgG"):
		return n + 1
	}
	return n
}

func hasAnyAt(s string, i int, set string) bool {
	return i < len(s) && strings.IndexByte(set, s[i]) >= 0
}

func stringLength(s string) int {
	for n := 1; n < len(s); n++ {
		switch s[n] {
		case '\\':
			n++
		case s[0]:
			return n + 1
		}
	}
	return 0
}

func quotedNameLength(s string) int {
	for n := 1; n < len(s); n++ {
		if s[n] != '`' {
			continue
		}
		if n++; !hasAnyAt(s, n, "`") {
			return n
		}
	}
	return 0
}

// blockCommentLength gives up on a comment that opens another. Hive's grammar lets them nest, but
// where it then ends the outer one depends on what follows.
func blockCommentLength(s string) int {
	body := strings.Index(s[2:], "*/")
	if body < 0 || strings.Contains(s[2:body+3], "/*") {
		return 0
	}
	return body + 4
}

func variableLength(s string) int {
	n := 2 + charsetLength(s[2:])
	if !hasAnyAt(s, n, "}") {
		return 0
	}
	return n + 1
}

func lengthUntilAny(s, set string) int {
	if n := strings.IndexAny(s, set); n >= 0 {
		return n
	}
	return len(s)
}
