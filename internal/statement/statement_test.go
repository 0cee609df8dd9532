package statement

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHasWith(t *testing.T) {
	for text, want := range map[string]bool{
		"WITH c AS (select 1) select * from c": true, "((with c as (select 1) select * from c))": true,
		"select * from (with c as (select 1) select * from c) t": true, "create table t as with c as (select 1) select * from c": true,
		"insert into t with c as (select 1) select * from c": true,
		"select 'with', `with`, width, without -- with":      false,
	} {
		assert.Equal(t, want, Parse(text).HasWith, text)
	}
}

func TestParse(t *testing.T) {
	var (
		read         = Statement{Kind: Read, Verb: "SELECT", Explainable: true}
		script       = Statement{Kind: Write, Verb: "SELECT", Explainable: true}
		substituted  = Statement{Kind: Write, Verb: "SELECT", Explainable: true, Substitutes: true}
		anything     = Statement{Kind: Write, Verb: "UNKNOWN", ChangesSession: true, Substitutes: true}
		brokenSelect = Statement{Kind: Unknown, Verb: "SELECT", ChangesSession: true}
	)
	write := func(verb string) Statement { return Statement{Kind: Write, Verb: verb, Explainable: true} }
	ddl := func(verb string) Statement { return Statement{Kind: DDL, Verb: verb, ChangesSession: true} }
	command := func(verb string) Statement { return Statement{Kind: Command, Verb: verb, ChangesSession: true} }

	for want, texts := range map[Statement][]string{
		read: {
			"select 1", "SELECT\n*FROM t;", "((select 1) union all (select 2))", "values (1)",
			"with c as (select 1) select * from c", "from t select a",
			"-- insert\n/* insert */ select /*+ mapjoin(t) */ 'insert', \"insert\", `insert`, `a``insert`, insert_1, 1insert",
			`select 'it\'s insert', "a\\"`, `select "say \"hi\""`, "select map(1, 2) from a join b using (k)", "select '--', '/*' /* ' */",
			"select /**/ 1 /***/", "select 'é' -- é",
		},
		write("INSERT"): {
			"insert into t values (1)", "from s insert into a select 1 insert into b select 2",
			"with c as (select 1) insert overwrite table t select * from c", "INSERT OVERWRITE DIRECTORY '/x' SELECT 1",
			"from s -- a comment ends at a carriage return\rinsert into t select 1",
			`from s where a = '\\' insert into t select '` + `'`,
			"from s where a = 1.0insert into t select 1", "from s where a = 1e+5insert into t select 1",
			"from (select _a--b\n) s insert into t select 1",
		},
		write("UPDATE"): {"update t set a = 1"},
		write("DELETE"): {"delete from t", "DELETE -- why\n FROM t"},
		write("MERGE"):  {"merge into t using s on a = b when not matched then insert values (1)"},
		write("CREATE"): {
			"create table t stored as orc as select 1", "create external table t as (select 1)",
			"create transactional table t as with c as (select 1) select * from c",
		},
		{Kind: Write, Verb: "CREATE", Explainable: true, ChangesSession: true}: {"create temporary table t as select 1"},
		script:                        {"select transform (a) using 'cat' from t", "from t map a using /* */ \"cat\"", "from t reduce a using'cat'"},
		substituted:                   {"select ${x}", "select '${x}'", "select 1 -- ${x}", "select (${rest}"},
		anything:                      {"${sql}", "select${x}", "/* ${x} */ select 1"},
		{Kind: Read, Verb: "EXPLAIN"}: {"explain select 1", "explain formatted extended insert into t select 'analyze'", "explain (select 1)"},
		{Kind: DDL, Verb: "EXPLAIN"}:  {"explain export table t to '/x'", "explain create table t as select 1"},
		{Kind: Write, Verb: "EXPLAIN", ChangesSession: true}: {
			"explain analyze select 1", "explain vectorization detail analyze select 1", "explain /* */ reoptimization select 1",
		},
		{Kind: Write, Verb: "EXPLAIN", ChangesSession: true, Substitutes: true}: {"explain ${how} select 1"},
		ddl("CREATE"): {
			"create table t (a int) stored as orc", "create view v as select 1", "create materialized view v as select 1",
			"create temporary function f as 'a.B' using jar 'x'", "create table t like s",
		},
		ddl("USE"):     {"use d", "/* c */ use d"},
		ddl("SET"):     {"set role admin", "set autocommit false", "/* HS2 sees no command here */ set a=1"},
		ddl("RELOAD"):  {"reload function"},
		ddl("LOAD"):    {"load data inpath '/x' into table t"},
		ddl("ANALYZE"): {"analyze select 1", "analyze table t compute statistics"},
		{Kind: DDL, Verb: "DROP", ChangesSession: true, Substitutes: true}: {"drop table ${t}"},
		{Kind: DDL, Verb: "SHOW"}:     {"show tables"},
		{Kind: DDL, Verb: "DESCRIBE"}: {"desc t", "describe formatted t"},
		{Kind: DDL, Verb: "KILL"}:     {"kill query 'a'"},
		command("SET"):                {"set a=1", "-- c\n  # c\nSET a='", "set--c\na=1", "set time zone UTC", "-- c\rselect 1\nset a=1", "set role=1"},
		{Kind: Command, Verb: "SET"}:  {"set", "set -v", "set a -- b=c"},
		{Kind: Command, Verb: "SET", ChangesSession: true, Substitutes: true}: {"set a=${b}"},
		{Kind: Command, Verb: "LIST"}:                                         {"list jars"},
		command("RESET"):                                                      {"reset", "reset a"},
		command("ADD"):                                                        {"add jar /x.jar"},
		command("DELETE"):                                                     {"delete jar /x.jar", "delete /* c */ from t"},
		command("DFS"):                                                        {"dfs -ls /*"},
		command("RELOAD"):                                                     {"reload"},
		command("LLAP"):                                                       {"llap cache -purge"},
		{Kind: Unknown, Verb: "UNKNOWN", ChangesSession: true}: {"", " -- c", "selec 1", "# c\nselect 1", "extended select 1", "'select'", "llap x"},
		brokenSelect: {
			"select 'a", "select `a", "select 1 /* a", "select (1", "select 1)", "select é", "select 1; drop table t",
			"select 1 /* /* */ '*/ insert'", `from (select a "b\" from s) s insert into t select "b\" -- "`,
			"select " + strings.Repeat("(", maxNesting+1) + strings.Repeat(")", maxNesting+1),
		},
	} {
		for _, text := range texts {
			got := Parse(text)
			want.Text, want.HasWith = text, got.HasWith
			assert.Equal(t, want, got)
		}
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	for _, text := range []string{megabyteInsert, "-- c\nwith a as (select `b`, 'c', 1.5 from t) select * from a", "delete from t"} {
		assert.Zero(t, testing.AllocsPerRun(3, func() { Parse(text) }), text[:10])
	}
}

func TestDatabase(t *testing.T) {
	for text, want := range map[string]string{
		"use Sales": "sales", "-- c\nUSE `a b` /* c */": "a b",
		"use ${db}": "", "use d${x}": "", "use": "", "use a b": "", "select use": "",
	} {
		got, ok := Parse(text).Database()
		assert.Equal(t, want, got, text)
		assert.Equal(t, want != "", ok, text)
	}
}

func TestKilledQueries(t *testing.T) {
	assert.Equal(t, []string{"a_1", "b"}, Parse(`/* c */ Kill Query 'a_1' "b"`).KilledQueries())
	assert.Empty(t, Parse("select 'kill query'").KilledQueries())
}

func TestAssignment(t *testing.T) {
	for text, want := range map[string][]string{
		"set a=1":                      {"a", "1"},
		"SET\n a.b = x = 'y' \n":       {"a.b", "x = 'y'"},
		"set a =":                      {"a", ""},
		"set a=1;":                     {"a", "1;"},
		"set hiveconf:a=1":             {"a", "1"},
		"set hivevar:a=${b}":           {"hivevar:a", "${b}"},
		"set opts=-Xmx1g --add-opens":  {"opts", "-Xmx1g"},
		"set a='--' /* b */ -- c":      {"a", "'--' /* b */"},
		"set a=\\'b -- c":              {"a", "\\'b"},
		"set a=1\n # b\n\n2":           {"a", "1\n2"},
		"set a='1\n# b -- c'":          {"a", "'1\n# b -- c'"},
		"set Time  Zone Europe/Lisbon": {"hive.local.time.zone", "Europe/Lisbon"},
		"set a":                        nil,
		"set role a=b":                 nil,
		"add jar a=b":                  nil,
	} {
		var got []string
		if key, value, ok := Parse(text).Assignment(); ok {
			got = []string{key, value}
		}
		assert.Equal(t, want, got, text)
	}
}

func TestReset(t *testing.T) {
	keys, ok := Parse("reset -d a\thiveconf:b -- c").Reset()
	assert.True(t, ok)
	assert.Equal(t, []string{"a", "b"}, keys)

	keys, ok = Parse("RESET").Reset()
	assert.True(t, ok)
	assert.Empty(t, keys)

	_, ok = Parse("set a").Reset()
	assert.False(t, ok)
}

func TestTraceContext(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	alone := map[string]string{"traceparent": parent}
	withState := map[string]string{"traceparent": parent, "tracestate": "a=1,b=2"}
	for text, want := range map[string]map[string]string{
		"select 1 /*db='x',traceparent='P',tracestate='a%3D1%2Cb%3D2'*/": withState,
		"/* traceparent=P tracestate=a=1,b=2*/ select 1":                 withState,
		"-- traceparent: P\nset a=1":                                     alone,
		"/* traceparent='P',tracestate='%zz' */ select 'tracestate=a=1'": alone,
		"select '/* traceparent=P */', `-- traceparent=P`":               nil,
		"select 1 -- traceparent=P0":                                     nil,
		"select 1 -- traceparent=00-1-2-01":                              nil,
	} {
		assert.Equal(t, want, Parse(strings.ReplaceAll(text, "P", parent)).TraceContext(), text)
	}
}

var megabyteInsert = "insert into t values " + strings.Repeat("(12345, 'some text', null, 1.5), ", 1<<20/33) + "(1, '', null, 0)"

func BenchmarkParse(b *testing.B) {
	b.SetBytes(int64(len(megabyteInsert)))
	for b.Loop() {
		Parse(megabyteInsert)
	}
}

func BenchmarkFingerprint(b *testing.B) {
	s := Parse(megabyteInsert)
	b.SetBytes(int64(len(s.Text)))
	for b.Loop() {
		s.Fingerprint()
	}
}
