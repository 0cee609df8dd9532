package yarn

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
)

// cluster is the source that reads YARN's web services.
type cluster struct {
	*Client
	nodes map[string]*url.URL // NodeManagers' web services by node id, once asked for.
}

// askManager asks the ResourceManagers in turn, starting with the one that answered last.
func (c *cluster) askManager(ctx context.Context, path string, query url.Values, into any) error {
	var problems []error
	first := int(c.active.Load())
	for i := range c.managers {
		n := (first + i) % len(c.managers)
		turn, cancel := withShare(ctx, len(c.managers)-i)
		err := c.getJSON(turn, c.managers[n].JoinPath("ws/v1/cluster", path), query, c.isConfigured, into)
		cancel()
		if err == nil {
			c.active.Store(int64(n))
			return nil
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func (c *cluster) application(ctx context.Context, id string) (Application, error) {
	var answer struct {
		App struct{ State, FinalStatus, Diagnostics, ApplicationTags string }
	}
	if err := c.askManager(ctx, "apps/"+id, nil, &answer); err != nil {
		return Application{ID: id}, err
	}
	app := Application{
		ID: id, State: answer.App.State, FinalStatus: answer.App.FinalStatus, Diagnostics: answer.App.Diagnostics,
		tags: strings.Split(answer.App.ApplicationTags, ","),
	}
	var attempts struct {
		AppAttempts struct {
			AppAttempt oneOrMany[struct{ ContainerID, NodeID string }]
		}
	}
	err := c.askManager(ctx, "apps/"+id+"/appattempts", nil, &attempts)
	for _, attempt := range attempts.AppAttempts.AppAttempt {
		if belongs(attempt.ContainerID, id) {
			app.masters = append(app.masters, container{attempt.ContainerID, attempt.NodeID})
		}
	}
	return app, err
}

// applicationOf finds the application that a query started. Hive 4 tags it with the query's id; Hive 3 does not.
func (c *cluster) applicationOf(ctx context.Context, queryID string) (string, error) {
	var answer struct {
		Apps struct {
			App oneOrMany[struct{ ID string }]
		}
	}
	if err := c.askManager(ctx, "apps", url.Values{"applicationTags": {strings.ToLower(queryID)}, "limit": {"16"}}, &answer); err != nil {
		return "", err
	}
	newest := ""
	for _, app := range answer.Apps.App {
		if compareIDs(app.ID, newest) > 0 {
			newest = app.ID
		}
	}
	return newest, nil
}

// nodeURLs lists the nodes as the ResourceManager knows them. No address that a log names is ever contacted.
func (c *cluster) nodeURLs(ctx context.Context) map[string]*url.URL {
	if c.nodes != nil {
		return c.nodes
	}
	var answer struct {
		Nodes struct {
			Node oneOrMany[struct{ ID, NodeHTTPAddress string }]
		}
	}
	c.nodes = map[string]*url.URL{}
	if c.askManager(ctx, "nodes", nil, &answer) == nil {
		for _, node := range answer.Nodes.Node {
			if node.NodeHTTPAddress != "" {
				c.nodes[node.ID] = &url.URL{Scheme: c.managers[c.active.Load()].Scheme, Host: node.NodeHTTPAddress, Path: "/"}
			}
		}
	}
	return c.nodes
}

func (c *cluster) allows(target *url.URL) bool {
	for _, node := range c.nodes {
		if endpoint(node) == endpoint(target) {
			return true
		}
	}
	return c.isConfigured(target)
}

// oneOrMany is a JSON list, which YARN writes as a bare object when it has one entry.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}
