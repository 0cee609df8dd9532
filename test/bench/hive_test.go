//go:build linux && lab

package bench

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/test/bench/gauge"
	"github.com/hivegate/hivegate/test/lab"
)

var createTables = []string{
	"create table n as select pos as k from (select posexplode(split(space(999), ' '))) t",
	"create table narrow as select a.k * 1000 + b.k as id, repeat('x', 100) as padding from n a cross join n b",
	// The columns are those of TPC-H's lineitem.
	"create table lineitem stored as orc as select cast(id div 4 as bigint) orderkey, cast(id * 7 % 200000 as bigint) partkey, " +
		"cast(id % 10000 as bigint) suppkey, id % 4 linenumber, cast(id % 50 as decimal(12,2)) quantity, " +
		"cast(id % 99991 / 7 as decimal(12,2)) extendedprice, cast(id % 11 / 100 as decimal(12,2)) discount, " +
		"cast(id % 9 / 100 as decimal(12,2)) tax, 'N' returnflag, 'O' linestatus, date_add('1992-01-01', id % 2500) shipdate, " +
		"date_add('1992-02-01', id % 2400) commitdate, date_add('1992-03-01', id % 2450) receiptdate, " +
		"'DELIVER IN PERSON' shipinstruct, 'TRUCK' shipmode, substr(md5(cast(id as string)), 6) remark from narrow",
}

func BenchmarkRealHive(b *testing.B) {
	for transport, options := range map[string]string{"binary": "", "http": ";transportMode=http;httpPath=cliservice"} {
		b.Run(transport, func(b *testing.B) {
			// With its cache, Hive 4 would hold each contender's million rows in its heap.
			hive := lab.Start(b, lab.Options{Settings: map[string]string{"hive.fetch.task.caching": "false", "hive.server2.transport.mode": transport}})
			client := startJDBC(b)
			for _, sql := range createTables {
				require.NoError(b, client.read(lab.URL(hive.Addr)+options, sql, 0, 0))
			}
			hops := []hop{direct(hive.Addr), stockHAProxy(b, hive.Addr), hivegate(b, lab.URL(hive.Addr)+options)}

			b.Run("short query", func(b *testing.B) {
				race(b, 301, 1, client.readers(hops, options, "select k from n limit 10", 11, 10)...)
			})
			b.Run("million rows of 16 columns", func(b *testing.B) { client.raceThrough(b, "lineitem", hops, options) })
			b.Run("million rows of 2 columns", func(b *testing.B) { client.raceThrough(b, "narrow", hops, options) })
			b.Run("the same by 10,000", func(b *testing.B) { client.raceThrough(b, "narrow", hops, options+";fetchSize=10000") })
		})
	}
}

func BenchmarkErrorToRetry(b *testing.B) {
	hive := lab.Start(b, lab.Options{})
	lab.Open(b, hive.Addr, user, createTables[0])
	g := lab.Serve(b, hive.Addr, "--no-fixes")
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
}

// A jdbc is one JVM for every run, so that each contender gets the same compiled driver.
type jdbc struct {
	requests io.Writer
	answers  *bufio.Scanner
}

func startJDBC(b *testing.B) jdbc {
	classes, classpath := b.TempDir(), lab.Classpath(b, 4)
	lab.Run(b, filepath.Join(filepath.Dir(lab.Java(b)), "javac"), "-proc:none", "-cp", classpath, "-d", classes, "testdata/Fetch.java")
	java := lab.Command(b, lab.Java(b), "-cp", classes+":"+classpath, "Fetch")
	requests, err := java.StdinPipe()
	require.NoError(b, err)
	stdout, err := java.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, java.Start())
	b.Cleanup(func() { _, _ = requests.Close(), java.Wait() })
	return jdbc{requests, bufio.NewScanner(stdout)}
}

func (j jdbc) read(url, sql string, most, expected int) error {
	fmt.Fprintln(j.requests, url, most, sql)
	if j.answers.Scan(); j.answers.Text() != fmt.Sprint(expected) {
		return fmt.Errorf("JDBC answered %q to %s", j.answers.Text(), sql)
	}
	return nil
}

func (j jdbc) readers(hops []hop, options, sql string, most, expected int) (contenders []*contender) {
	for _, h := range hops {
		read := func() error { return j.read(lab.URL(h.address)+options, sql, most, expected) }
		contenders = append(contenders, &contender{hop: h, sessions: []func() error{read}})
	}
	return contenders
}

// raceThrough reads a million rows in turns of a hundredth, which keeps the JVMs' pauses out of the ratio.
func (j jdbc) raceThrough(b *testing.B, table string, hops []hop, options string) {
	const parts, part = 100, 1_000_000 / 100
	sql := "select * from " + table
	race(b, parts-1, 1, j.readers(hops, options, sql, part, part)...)
	for _, end := range j.readers(hops, options, sql, 1, 0) {
		end.turn(b, 1)
	}
}
