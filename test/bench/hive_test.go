//go:build linux && lab

package bench

import (
	"bufio"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/test/bench/gauge"
	"github.com/hivegate/hivegate/test/lab"
)

// The columns are those of TPC-H's lineitem.
const createLineitem = `create table lineitem stored as orc as select
	cast(id div 4 as bigint) orderkey, cast(id * 7 % 200000 as bigint) partkey, cast(id % 10000 as bigint) suppkey, id % 4 linenumber,
	cast(id % 50 as decimal(12,2)) quantity, cast(id % 99991 / 7 as decimal(12,2)) extendedprice,
	cast(id % 11 / 100 as decimal(12,2)) discount, cast(id % 9 / 100 as decimal(12,2)) tax, 'N' returnflag, 'O' linestatus,
	date_add('1992-01-01', id % 2500) shipdate, date_add('1992-02-01', id % 2400) commitdate, date_add('1992-03-01', id % 2450) receiptdate,
	'DELIVER IN PERSON' shipinstruct, 'TRUCK' shipmode, substr(md5(cast(id as string)), 6) remark from narrow`

func BenchmarkRealHive(b *testing.B) {
	// With its cache, Hive 4 would hold each contender's million rows in its heap.
	hive := lab.Start(b, lab.Options{Settings: map[string]string{"hive.fetch.task.caching": "false"}})
	lab.Open(b, hive.Addr, user,
		"create table n as select pos as k from (select posexplode(split(space(999), ' '))) t",
		"create table narrow as select a.k * 1000 + b.k as id, repeat('x', 100) as padding from n a cross join n b", createLineitem)
	g := lab.Serve(b, hive.Addr, "--no-fixes")
	hops := []hop{direct(hive.Addr), stockHAProxy(b, hive.Addr), gatewayHop(g)}
	read := startJDBC(b)
	enter := func(run func(url string) error, urlSuffix string) (contenders []*contender) {
		for _, h := range hops {
			contenders = append(contenders, &contender{hop: h, sessions: []func() error{func() error { return run(lab.URL(h.address) + urlSuffix) }}})
		}
		return contenders
	}

	b.Run("short query", func(b *testing.B) {
		race(b, 301, 1, enter(func(url string) error { return read(url, "select k from n limit 10", 11, 10) }, "")...)
	})

	// Turns of a hundredth of the result each keep the JVMs' pauses and the machine's moods out of the ratio.
	const parts, part = 100, 1_000_000 / 100
	for _, w := range []struct{ name, table, urlSuffix string }{
		{"16 columns", "lineitem", ""}, {"2 columns", "narrow", ""}, {"2 columns by 10,000", "narrow", ";fetchSize=10000"},
	} {
		b.Run("million rows/"+w.name, func(b *testing.B) {
			sql := "select * from " + w.table
			race(b, parts-1, 1, enter(func(url string) error { return read(url, sql, part, part) }, w.urlSuffix)...)
			for _, c := range enter(func(url string) error { return read(url, sql, 1, 0) }, w.urlSuffix) {
				require.NoError(b, c.sessions[0]())
			}
		})
	}

	b.Run("from error to retry", func(b *testing.B) {
		rows := []string{"mean ms"}
		for i, sql := range []string{"select", "select", "insert overwrite table n select"} {
			before := gauge.Scrape(b, g)
			session := lab.Open(b, g.Addr, user, "set tez.runtime.io.sort.mb=2000", "set tez.task.scale.memory.enabled=false")
			for range 5 {
				session.Query(sql + " k from n group by k")
			}
			after := gauge.Scrape(b, g)
			added := func(name string) float64 {
				return after["hivegate_retry_delay_seconds_"+name] - before["hivegate_retry_delay_seconds_"+name]
			}
			require.Equal(b, 5, int(added("count")))
			if i > 0 { // The first warms Hive up.
				rows = append(rows, fmt.Sprintf("%.6s\t%.0f", sql, 1000*added("sum")/added("count")))
			}
		}
		report(b, rows)
	})
}

// startJDBC keeps one JVM for every run, so that each contender gets the same compiled driver.
func startJDBC(b *testing.B) (read func(url, sql string, most, expected int) error) {
	classes, classpath := b.TempDir(), lab.Classpath(b, 4)
	lab.Run(b, filepath.Join(filepath.Dir(lab.Java(b)), "javac"), "-proc:none", "-cp", classpath, "-d", classes, "testdata/Fetch.java")
	java := lab.Command(b, lab.Java(b), "-cp", classes+":"+classpath, "Fetch")
	requests, err := java.StdinPipe()
	require.NoError(b, err)
	stdout, err := java.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, java.Start())
	b.Cleanup(func() { _, _ = requests.Close(), java.Wait() })
	answers := bufio.NewScanner(stdout)
	return func(url, sql string, most, expected int) error {
		fmt.Fprintln(requests, url, most, sql)
		if answers.Scan(); answers.Text() != fmt.Sprint(expected) {
			return fmt.Errorf("JDBC answered %q", answers.Text())
		}
		return nil
	}
}
