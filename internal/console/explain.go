package console

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
	"github.com/hivegate/hivegate/policy"
)

// A question is a pasted error. Nothing of it is stored.
type question struct {
	Error string `json:"error"`
	User  string `json:"user,omitempty"`
	Queue string `json:"queue,omitempty"`
}

type answer struct {
	Diagnosis classifier.Diagnosis `json:"diagnosis"`
	Decision  policy.Decision      `json:"decision"`
	Verdicts  []policy.Verdict     `json:"verdicts"`
}

// explain decides as for the first attempt of a read under Hive's default settings.
func (c *Console) explain(q question) (*answer, error) {
	if strings.TrimSpace(q.Error) == "" {
		return nil, mistake(http.StatusBadRequest, "there is no error to explain")
	}
	live := c.Live()
	diagnosis := live.Classifier.Classify(q.Error)
	decision, verdicts := live.Policies.Explain(policy.Facts{
		Failure: diagnosis, User: q.User, Queue: q.Queue, Kind: "read", Attempt: 1, Now: time.Now(), Settings: overlay.Settings{},
	})
	return &answer{diagnosis, decision.ForAudit(), verdicts}, nil
}

func unreadableBody(err error) error {
	return mistake(http.StatusBadRequest, "the request, which may have up to %d MiB, cannot be read: %v", maxBodyBytes>>20, err)
}

func (c *Console) explainJSON(r *http.Request) (*answer, error) {
	var q question
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&q); err != nil {
		return nil, unreadableBody(err)
	}
	return c.explain(q)
}

type explainPage struct {
	Question question
	Answer   *answer
}

func (c *Console) explainForm(r *http.Request) (p *explainPage, err error) {
	if err := r.ParseForm(); err != nil {
		return nil, unreadableBody(err)
	}
	p = &explainPage{Question: question{r.PostForm.Get("error"), r.PostForm.Get("user"), r.PostForm.Get("queue")}}
	p.Answer, err = c.explain(p.Question)
	return p, err
}
