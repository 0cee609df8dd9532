package yarn

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"strconv"
)

func (c *cluster) timeline(ctx context.Context, application, dag string, thorough bool, into *history) error {
	if c.timelineServer == nil {
		return nil
	}
	list := func(kind, filter, limit string, more url.Values) error {
		var answer struct{ Entities []entity }
		query := url.Values{"primaryFilter": {filter}, "limit": {limit}}
		maps.Copy(query, more)
		err := c.getJSON(ctx, c.timelineServer.JoinPath("ws/v1/timeline", kind), query, c.isConfigured, &answer)
		for _, e := range answer.Entities {
			into.addEntity(e)
		}
		return err
	}
	if dag == "" {
		return list("TEZ_DAG_ID", "applicationId:"+application, strconv.Itoa(maxDAGs), nil)
	}
	one := func(kind string) error {
		var e entity
		err := c.getJSON(ctx, c.timelineServer.JoinPath("ws/v1/timeline", kind, dag), nil, c.isConfigured, &e)
		into.addEntity(e)
		return err
	}
	if err := one("TEZ_DAG_ID"); err != nil {
		return err
	}
	ofDAG, onlyFailed := "TEZ_DAG_ID:"+dag, url.Values{"secondaryFilter": {"status:FAILED"}}
	err := errors.Join(list("TEZ_VERTEX_ID", ofDAG, "1000", nil), list("TEZ_TASK_ID", ofDAG, "100", onlyFailed), list("TEZ_TASK_ATTEMPT_ID", ofDAG, "100", onlyFailed))
	if err != nil || !thorough {
		return err
	}
	// Since Tez 0.9, the plan and the counters are in an entity of their own.
	if err := one("TEZ_DAG_EXTRA_INFO"); err != nil && !errors.Is(err, errNotFound) {
		return err
	}
	return errors.Join(list("TEZ_TASK_ID", ofDAG, "200", nil), list("TEZ_TASK_ATTEMPT_ID", ofDAG, "200", nil))
}
