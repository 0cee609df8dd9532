package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
)

// env is what expressions see.
type env struct {
	Failure       classifier.Diagnosis `expr:"failure"`
	User          string               `expr:"user"`
	ClientAddress string               `expr:"client_address"`
	Application   string               `expr:"application"`
	Database      string               `expr:"database"`
	Queue         string               `expr:"queue"`
	Kind          string               `expr:"kind"`
	Fingerprint   string               `expr:"fingerprint"`
	HiveVersion   string               `expr:"hive_version"`
	Tables        []string             `expr:"tables"`
	Attempt       int                  `expr:"attempt"`
	Earlier       []EarlierAttempt     `expr:"earlier"`
	Elapsed       time.Duration        `expr:"elapsed"`
	Time          clock                `expr:"time"`
	Overlay       map[string]string    `expr:"overlay"`
	SettingsKnown bool                 `expr:"settings_known"`
	Settings      map[string]string    `expr:"settings"`
	Number        func(string) float64 `expr:"number"`
	Engine        string               `expr:"engine"`
	Memory        memory               `expr:"memory"`

	unknown needs
	// sizing holds the settings that containers are worked out from, and roles the tasks that may have failed.
	sizing overlay.Settings
	roles  []overlay.Role
	limits overlay.Limits
}

type clock struct {
	Hour    int    `expr:"hour"`
	Minute  int    `expr:"minute"`
	Weekday string `expr:"weekday"`
}

type memory struct {
	ContainerMB    int `expr:"container_mb"`
	HeapMB         int `expr:"heap_mb"`
	MaxContainerMB int `expr:"max_container_mb"`
}

// needs is a set of facts: those that an expression reads, or those that are not to be had.
type needs uint

const (
	needClass   needs = 1 << iota
	needFailure       // All of the diagnosis but its class.
	needKind
	needTime
	needSettings
	needMemory
	needFetched // The other facts that take a side query.
	needRest
	needAll = needRest<<1 - 1
)

var needsOf = map[string]needs{
	"failure": needClass | needFailure, "kind": needKind, "elapsed": needTime, "time": needTime, "memory": needMemory,
	"settings": needSettings, "number": needSettings, "engine": needSettings,
	"settings_known": needFetched, "tables": needFetched, "queue": needFetched, "hive_version": needFetched,
}

func (s *Set) newEnv(f Facts) *env {
	e := &env{
		Failure: f.Failure, User: f.User, ClientAddress: f.ClientAddress, Application: f.Application,
		Database: f.Database, Queue: f.Queue, Kind: cmp.Or(f.Kind, "unknown"), Fingerprint: f.Fingerprint,
		HiveVersion: f.HiveVersion, Tables: f.Tables, Attempt: max(f.Attempt, 1), Earlier: f.Earlier, Elapsed: f.Elapsed,
		Time:    clock{f.Now.Hour(), f.Now.Minute(), f.Now.Weekday().String()},
		Overlay: f.Overlay, SettingsKnown: f.Settings != nil, Settings: f.Settings, Engine: f.Settings.Engine(),
		sizing: f.Settings, limits: s.limits(f),
	}
	e.Number = e.number
	if f.Settings == nil {
		e.unknown = needSettings | needMemory
		// A vertex that was refused its container names the size that it asked for.
		if m := f.Failure.Memory; f.Failure.VertexID != "" && m.ClusterMaxMB > 0 && m.RequestedMB > m.ClusterMaxMB {
			e.unknown = needSettings
			e.sizing = f.Overlay.Merge(overlay.Settings{string(overlay.TezTask): fmt.Sprint(m.RequestedMB)})
		}
	}
	if e.unknown&needMemory == 0 {
		e.roles = failedRoles(e.Engine, f.Failure)
		e.Memory = e.memoryOf(e.roles[0])
	}
	return e
}

// number panics because that is how a function fails an expression.
func (e *env) number(key string) float64 {
	n, ok := overlay.Settings(e.Settings).Number(key)
	if !ok {
		panic(fmt.Errorf("%s is not set to a number", key))
	}
	return n
}

func (e *env) memoryOf(role overlay.Role) memory {
	container := e.sizing.Container(role)
	return memory{container.MB, container.HeapMB, e.limits.MaxMB()}
}

// limits goes by the latest maximum that YARN named.
func (s *Set) limits(f Facts) overlay.Limits {
	named := f.Failure.Memory.ClusterMaxMB
	for _, earlier := range slices.Backward(f.Earlier) {
		named = cmp.Or(named, earlier.ClusterMaxMB)
	}
	return overlay.Limits{CapMB: s.capMB, ClusterMB: cmp.Or(max(named, 0), f.Settings.ClusterMaxMB()), Confirmed: named > 0}
}

// failedRoles returns both of MapReduce's roles unless the failed task's id tells them apart.
func failedRoles(engine string, failure classifier.Diagnosis) []overlay.Role {
	id := failure.Task + failure.Attempt
	switch {
	case engine == "tez":
		return []overlay.Role{overlay.TezTask}
	case strings.Contains(id, "_m_"):
		return []overlay.Role{overlay.MRMap}
	case strings.Contains(id, "_r_"):
		return []overlay.Role{overlay.MRReduce}
	}
	return []overlay.Role{overlay.MRMap, overlay.MRReduce}
}
