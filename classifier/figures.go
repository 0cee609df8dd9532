package classifier

import (
	"math"
	"regexp"
	"strconv"
)

const (
	size   = `(\d{1,15}(?:\.\d+)?) ?([kmgt]?)b`
	number = `(\d{1,9})`
)

var (
	containerUsage = regexp.MustCompile(`usage: ` + size + ` of ` + size + ` physical`)
	virtualUsage   = regexp.MustCompile(`used; ` + size + ` of ` + size + ` virtual`)
	hashTableUsage = regexp.MustCompile(`estimatedmemoryusage: (\d{1,15})() effectivethreshold: (\d{1,15})()`)
	sortBuffer     = regexp.MustCompile(`sort\.mb ` + number + ` should .{0,100}\(mb\): ?` + number)
	oversized      = regexp.MustCompile(`(?:requested ?(?:task)?(?:resource|memory)=|resourcerequest: ?)<?(?:memory:)?` + number + `.{0,100}?(?:maxcontainercapability|maximum allowed allocation|maxmemory)[=:]<?(?:memory:)?` + number)
	countLimit     = regexp.MustCompile(`(?:max=|which is more than |maximum was set to:? |exceeds |already has )` + number)
	exitCode       = regexp.MustCompile(`(?:exitcode[=:] ?|exit code:? (?:is )?|exit status: )(-?\d{1,9})`)
)

// hangs and deaths are how an attempt ends when it leaves no exception.
var (
	hangs  = []string{"timed out after", "task timeout set:", "appears to make no progress", "failed to report status for"}
	deaths = []string{"exitcode=", "non-zero exit code", "exception from container-launch"}
)

// withFigures reads the numbers that belong to the diagnosis's class from the trace that decided it.
func (d Diagnosis) withFigures(t *trace) Diagnosis {
	text := t.detail()
	switch d.Class {
	case ContainerMemoryLimit, AMOOM:
		d.Memory.UsedMB, d.Memory.AllowedMB = sizes(containerUsage, text)
		if d.Memory.UsedMB < d.Memory.AllowedMB { // YARN gives both pairs, whichever limit was hit.
			d.Memory.UsedMB, d.Memory.AllowedMB = sizes(virtualUsage, text)
		}
	case MapJoinOOM:
		d.Memory.UsedMB, d.Memory.AllowedMB = sizes(hashTableUsage, text)
	case SortBufferOOM:
		d.Memory.RequestedMB, d.Memory.AllowedMB = numbers(sortBuffer, text)
	case DAGSubmitConfig:
		d.Memory.RequestedMB, d.Memory.ClusterMaxMB = numbers(oversized, text)
	case TooManyCounters, DynamicPartitionLimit, QueueFull:
		d.Limit, _ = numbers(countLimit, text)
	default:
	}
	return d
}

var silentContainer = regexp.MustCompile(`^\s*container container_\w+ timed out`)

// withSymptom notes whether any attempt hung or died, whatever the others said.
func (d Diagnosis) withSymptom(r *report) Diagnosis {
	for _, t := range r.traces {
		if (t.found.any(hangs) || silentContainer.MatchString(t.detail())) && d.Class != QueryTimeout && d.Class != LockTimeout {
			d.Symptom = SymptomHung
		}
		if t.found.any(deaths) && d.Symptom == "" {
			d.Symptom = SymptomExited
			d.ExitCode, _ = numbers(exitCode, t.detail())
		}
	}
	return d
}

// numbers returns the values of a pattern's first and last group.
func numbers(pattern *regexp.Regexp, text string) (first, last int) {
	if groups := pattern.FindStringSubmatch(text); groups != nil {
		first, _ = strconv.Atoi(groups[1])
		last, _ = strconv.Atoi(groups[len(groups)-1])
	}
	return first, last
}

// sizes returns, in megabytes, the two sizes that a pattern matches as number and unit.
func sizes(pattern *regexp.Regexp, text string) (first, second int) {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return 0, 0
	}
	return megabytes(groups[1], groups[2]), megabytes(groups[3], groups[4])
}

var unitMB = map[string]float64{"": 1.0 / (1 << 20), "k": 1.0 / (1 << 10), "m": 1, "g": 1 << 10, "t": 1 << 20}

func megabytes(amount, unit string) int {
	value, _ := strconv.ParseFloat(amount, 64)
	return int(min(math.Round(value*unitMB[unit]), math.MaxInt32))
}
