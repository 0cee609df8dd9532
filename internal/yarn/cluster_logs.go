package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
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

// logFraming is room for the lines that a server puts around a log.
const logFraming = 4 << 10

func (c *cluster) read(ctx context.Context, of container, file string, size int) (string, error) {
	var body []byte
	err := c.askLogServers(ctx, of, func(ctx context.Context, api *url.URL) (err error) {
		query := of.query()
		query.Set("size", strconv.Itoa(size))
		body, err = c.get(ctx, api.JoinPath("containerlogs", of.id, file), query, int64(max(size, -size)+logFraming), c.allows)
		return err
	})
	text := string(body)
	if _, contents, framed := strings.Cut(text, "LogContents:\n"); framed {
		text = contents
		if end := strings.LastIndex(text, endOfLog+file); end >= 0 {
			text = text[:end]
		}
	}
	return text, err
}

func (c container) query() url.Values {
	if c.node == "" {
		return url.Values{}
	}
	return url.Values{"nm.id": {c.node}}
}
