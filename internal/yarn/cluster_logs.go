package yarn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// askLogServers tries a container's NodeManager, and then the servers that have its logs once it is done.
func (c *cluster) askLogServers(ctx context.Context, of container, ask func(ctx context.Context, api *url.URL) error) error {
	var apis []*url.URL
	if node := c.nodeURLs(ctx)[of.node]; node != nil {
		apis = append(apis, node.JoinPath("ws/v1/node"))
	}
	if c.logServer != nil {
		apis = append(apis, c.logServer.JoinPath("ws/v1/history"))
	}
	if c.timelineServer != nil {
		apis = append(apis, c.timelineServer.JoinPath("ws/v1/applicationhistory"))
	}
	var problems []error
	for i, api := range apis {
		turn, cancel := withShare(ctx, len(apis)-i)
		err := ask(turn, api)
		cancel()
		if err == nil {
			return nil
		}
		if i == 0 && len(apis) > 1 && errors.Is(err, context.DeadlineExceeded) {
			delete(c.nodes, of.node) // A node that hangs is not waited for again.
		}
		problems = append(problems, err)
	}
	return cmp.Or(errors.Join(problems...), fmt.Errorf("%s: its node is unknown or gone, and no log server is configured", of.id))
}

type logListing struct {
	ContainerLogInfo oneOrMany[struct{ FileName string }]
	// Some servers wrap their listings in an object, and others do not.
	ContainerLogsInfo oneOrMany[logListing]
}

func (c *cluster) files(ctx context.Context, of container) ([]string, error) {
	var listings oneOrMany[logListing]
	err := c.askLogServers(ctx, of, func(ctx context.Context, api *url.URL) error {
		return c.getJSON(ctx, api.JoinPath("containers", of.id, "logs"), of.query(), c.allows, &listings)
	})
	var names []string
	for _, outer := range listings {
		for _, listing := range append(outer.ContainerLogsInfo, outer) {
			for _, file := range listing.ContainerLogInfo {
				names = append(names, file.FileName)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// maxFrame is room for the lines that a server puts before a log.
const maxFrame = 4 << 10

// logFrame is those lines. Before Hadoop 2.9 there are none.
var logFrame = regexp.MustCompile(`^Container: (?:.*\n){1,8}?LogLength:(\d{1,18})\nLogContents:\n`)

// noLogs starts the answer of a log server that lacks the file. Its status is 200 all the same.
const noLogs = "Can not find logs for container:"

func (c *cluster) read(ctx context.Context, of container, file string, size int) (string, error) {
	query, most := of.query(), max(size, -size)
	query.Set("size", strconv.Itoa(size))
	var text string
	err := c.askLogServers(ctx, of, func(ctx context.Context, api *url.URL) error {
		page := api.JoinPath("containerlogs", of.id, file)
		body, err := c.get(ctx, page, query, int64(most+maxFrame), c.allows)
		if bytes.HasPrefix(body, []byte(noLogs)) {
			return fmt.Errorf("%s: %w", page.Redacted(), errNotFound)
		}
		text = withoutFrame(string(body), most)
		return err
	})
	return text, err
}

// withoutFrame goes by the file's length, since a NodeManager sends the aggregated copy after its own if it has both.
func withoutFrame(answer string, most int) string {
	groups := logFrame.FindStringSubmatch(answer[:min(len(answer), maxFrame)])
	if groups == nil {
		return answer
	}
	length, _ := strconv.Atoi(groups[1]) // The pattern admits only numbers that fit.
	contents := answer[len(groups[0]):]
	return contents[:min(len(contents), length, most)]
}

func (c container) query() url.Values {
	if c.node == "" {
		return url.Values{}
	}
	return url.Values{"nm.id": {c.node}}
}
