// Package statement says what a HiveQL statement is, from its text ([Parse]) and from its plan
// ([ParsePlan]). It does no I/O. Where Hive could read a text in two ways, the answer is the one
// that allows less.
package statement

import (
	"regexp"
	"strings"
)

// Kind is the class of a statement that decides whether it may be run again.
type Kind string

// The kinds of statement.
const (
	// Read changes nothing.
	Read Kind = "read"
	// Write stores rows, or might: DML, CREATE TABLE AS, a query with a script or a ${variable},
	// and the forms of EXPLAIN that execute.
	Write Kind = "write"
	// DDL is every other statement of the SQL driver. That includes SHOW and DESCRIBE, which Hive
	// runs as DDL tasks.
	DDL Kind = "ddl"
	// Command runs outside the SQL driver, and always synchronously: SET, ADD, DFS and the like.
	Command Kind = "command"
	// Unknown is text that Hive will probably reject.
	Unknown Kind = "unknown"
)

const unknownVerb = "UNKNOWN"

// Statement is what the text of a statement shows.
type Statement struct {
	Text string
	Kind Kind
	// Verb is an upper-case word from a fixed set, such as SELECT, INSERT, SET or UNKNOWN.
	Verb string
	// ChangesSession is set when running this could change what another statement means.
	ChangesSession bool
	// Substitutes is set when the text has a ${variable}, which Hive expands even in strings and comments.
	Substitutes bool
	// Explainable is set when EXPLAIN FORMATTED [EXTENDED] before the text plans it and executes nothing.
	Explainable bool
	// HasWith is set when the keyword WITH appears, as it does before a common table expression.
	HasWith bool
}

// Parse classifies text in linear time. It allocates only for a SET command.
func Parse(text string) Statement {
	s, ok := parseCommand(text)
	if !ok {
		s = parseSQL(text)
	}
	s.Text = text
	return s
}

func parseSQL(text string) Statement {
	l := lexer{text: text}
	first := l.next()
	for first.isSymbol('(') {
		first = l.next()
	}
	// Up to the end of the first word, a variable can turn the text into any statement.
	firstVariable := strings.Index(text, "${")
	if firstVariable >= 0 && firstVariable <= l.pos {
		return Statement{Kind: Write, Verb: unknownVerb, ChangesSession: true, Substitutes: true}
	}

	found := survey(l)
	var s Statement
	switch {
	case startsQuery(first):
		s = Statement{Kind: Read, Verb: "SELECT", Explainable: true}
		if found.writeVerb != "" {
			s.Kind, s.Verb = Write, found.writeVerb
		} else if found.script {
			s.Kind = Write
		}
	case writeVerb(first) != "":
		s = Statement{Kind: Write, Verb: writeVerb(first), Explainable: true}
	case first.is("EXPLAIN"):
		s = parseExplain(l)
	case first.is("CREATE") && found.asQuery:
		s = parseCreateAs(l)
	default:
		s = parseDDL(first)
	}

	s.Substitutes, s.HasWith = firstVariable >= 0, found.with || first.is("WITH")
	if s.Substitutes && s.Kind == Read {
		s.Kind = Write
	}
	malformed := found.malformed && !s.Substitutes // Quotes may balance only once variables are expanded.
	ambiguous := s.Kind == Read && found.escapedQuote && writeWords.MatchString(text)
	if malformed || ambiguous || found.severalStatements {
		return Statement{Kind: Unknown, Verb: s.Verb, ChangesSession: true, Substitutes: s.Substitutes}
	}
	return s
}

// writeWords is the fallback for text with \" in double quotes. Under Hive 4's
// hive.support.quoted.identifiers=standard that ends a name, so strings and code change places.
var writeWords = regexp.MustCompile(`(?i)insert|using`)

func startsQuery(t token) bool { return t.isAny("SELECT", "WITH", "FROM", "VALUES", "MAP", "REDUCE") }

// writeVerb needs no context, because Hive reserves these words.
func writeVerb(t token) string { return t.match("INSERT", "UPDATE", "DELETE", "MERGE") }

// findings are the signs, anywhere in a text, that bear on its kind.
type findings struct {
	writeVerb         string
	script            bool // USING 'command'
	asQuery           bool // AS SELECT, outside parentheses
	with              bool
	escapedQuote      bool
	severalStatements bool // Only HPL/SQL runs those.
	malformed         bool
}

func survey(l lexer) findings {
	var found findings
	var previous token
	for t := l.next(); t.kind != endOfText; previous, t = t, l.next() {
		found.with = found.with || t.is("WITH")
		switch {
		case previous.isSymbol(';'):
			found.severalStatements = true
		case previous.is("AS") && (l.depth == 0 && startsQuery(t) || l.depth == 1 && t.isSymbol('(')):
			found.asQuery = true
		case t.kind == word && found.writeVerb == "":
			found.writeVerb = writeVerb(t)
		case t.kind == stringLiteral:
			found.script = found.script || previous.is("USING")
			found.escapedQuote = found.escapedQuote || t.text[0] == '"' && strings.Contains(t.unquoted(), `"`)
		}
	}
	found.malformed = previous.kind == unreadable || l.depth != 0
	return found
}

func parseExplain(l lexer) Statement {
	s := Statement{Kind: DDL, Verb: "EXPLAIN"}
	for t := l.next(); t.kind == word || t.kind == variable || t.isSymbol('('); t = l.next() {
		switch {
		case t.isAny("ANALYZE", "REOPTIMIZATION"), t.kind == variable:
			// What these execute may be a CREATE TEMPORARY TABLE.
			s.Kind, s.ChangesSession = Write, true
			return s
		case startsQuery(t), writeVerb(t) != "":
			s.Kind = Read
			return s
		case parseDDL(t).Kind == DDL:
			return s
		}
	}
	return s
}

// parseCreateAs tells CREATE TABLE AS from the views and macros that also have an AS.
func parseCreateAs(l lexer) Statement {
	t, temporary := l.next(), false
	for ; t.isAny("TEMPORARY", "TRANSACTIONAL", "EXTERNAL", "MANAGED"); t = l.next() {
		temporary = temporary || t.is("TEMPORARY")
	}
	if !t.is("TABLE") {
		return Statement{Kind: DDL, Verb: "CREATE", ChangesSession: true}
	}
	// A temporary table hides a permanent one of its name.
	return Statement{Kind: Write, Verb: "CREATE", ChangesSession: temporary, Explainable: true}
}

func parseDDL(first token) Statement {
	if first.is("DESC") {
		return Statement{Kind: DDL, Verb: "DESCRIBE"}
	}
	if verb := first.match("SHOW", "DESCRIBE", "KILL"); verb != "" {
		return Statement{Kind: DDL, Verb: verb}
	}
	if verb := first.match(
		"USE", "CREATE", "DROP", "ALTER", "TRUNCATE", "MSCK", "ANALYZE", "LOAD", "IMPORT", "EXPORT", "REPL",
		"GRANT", "REVOKE", "SET", "RELOAD", "LOCK", "UNLOCK", "ABORT", "START", "COMMIT", "ROLLBACK",
		"PREPARE", "EXECUTE", "OPTIMIZE", "ENABLE", "DISABLE", "REPLACE"); verb != "" {
		return Statement{Kind: DDL, Verb: verb, ChangesSession: true}
	}
	return Statement{Kind: Unknown, Verb: unknownVerb, ChangesSession: true}
}

// Database returns the database that a USE selects, in lower case. It reports false for other
// statements, and when only Hive can tell the name.
func (s Statement) Database() (string, bool) {
	l := lexer{text: s.Text}
	if s.Kind != DDL || s.Substitutes || !l.next().is("USE") {
		return "", false
	}
	name := l.next()
	if name.kind != word && name.kind != quotedName || l.next().kind != endOfText {
		return "", false
	}
	return strings.ToLower(name.unquoted()), true
}

// KilledQueries returns the query ids or tags that a KILL QUERY names.
func (s Statement) KilledQueries() []string {
	l := lexer{text: s.Text}
	if s.Kind != DDL || !l.next().is("KILL") || !l.next().is("QUERY") {
		return nil
	}
	var ids []string
	for t := l.next(); t.kind == stringLiteral; t = l.next() {
		ids = append(ids, t.unquoted())
	}
	return ids
}
