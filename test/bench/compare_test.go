//go:build linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// A contender is a hop with its sessions open. Each function runs one statement in one of them.
type contender struct {
	hop
	sessions  []func() error
	cpu, wall []float64 // Microseconds for each statement, in each round.
}

const usualRounds = 21

// compare runs a workload against a prepared server through each hop.
func (w workload) compare(b *testing.B, server *preparedServer, hops ...hop) {
	var contenders []*contender
	for _, h := range hops {
		contenders = append(contenders, w.enter(b, server, h))
	}
	race(b, usualRounds, w.statements, contenders...)
}

func (w workload) enter(b *testing.B, server *preparedServer, h hop) *contender {
	c := &contender{hop: h}
	for range w.sessions {
		c.sessions = append(c.sessions, w.open(b, server, h.address).runStatement)
	}
	return c
}

// race gives the contenders turns in rotation, so that a change in the machine's load falls on all alike. A CPU
// ratio is to the first contender that has a process, within one round.
func race(b *testing.B, rounds, statements int, contenders ...*contender) {
	for _, c := range contenders {
		c.turn(b, statements) // To warm up.
	}
	for round := range rounds {
		for i := range contenders {
			c := contenders[(i+round)%len(contenders)]
			cpu, wall := c.turn(b, statements)
			c.cpu, c.wall = append(c.cpu, cpu), append(c.wall, wall)
		}
	}
	base := contenders[slices.IndexFunc(contenders, func(c *contender) bool { return c.process != 0 })]
	rows := []string{"CPU µs/statement\tratio (middle half)\twall µs/statement\tratio to the first"}
	for _, c := range contenders {
		cost := "-\t-"
		if c.process != 0 {
			cost = fmt.Sprintf("%.1f\t%s", median(c.cpu), ratios(c.cpu, base.cpu))
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%.1f\t%s", c.name, cost, median(c.wall), ratios(c.wall, contenders[0].wall)))
	}
	report(b, rows)
}

func (c *contender) turn(b *testing.B, statements int) (cpu, wall float64) {
	used := func() time.Duration {
		if c.process == 0 {
			return 0
		}
		return c.process.CPU(b)
	}
	each := max(1, statements/len(c.sessions))
	before, started := used(), time.Now()
	var group errgroup.Group
	for _, runStatement := range c.sessions {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = runStatement()
			}
			return err
		})
	}
	require.NoError(b, group.Wait(), c.name)
	unit := float64(each*len(c.sessions)) * float64(time.Microsecond)
	return float64(used()-before) / unit, float64(time.Since(started)) / unit
}

func ratios(values, base []float64) string {
	each := make([]float64, len(values))
	for i := range values {
		each[i] = values[i] / base[i]
	}
	slices.Sort(each)
	return fmt.Sprintf("%.2fx (%.2f to %.2f)", median(each), each[len(each)/4], each[len(each)*3/4])
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// report prints rows of tab-separated cells. The first row has the headings of all but the first column.
func report(b *testing.B, rows []string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%s\t%s\n", strings.TrimPrefix(b.Name(), "Benchmark"), strings.Join(rows, "\n  "))
	require.NoError(b, table.Flush())
	b.ReportMetric(0, "ns/op") // Hides the time of the whole comparison, which means nothing.
}
