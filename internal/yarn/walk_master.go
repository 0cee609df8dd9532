package yarn

import (
	"cmp"
	"context"

	"github.com/hivegate/hivegate/classifier"
)

// followMaster explains an application that ended badly with no failed DAG to show for it.
func (w *walk) followMaster(ctx context.Context) {
	if w.Application.State == "KILLED" { // Whoever kills it can word its diagnostics as they like.
		w.weigh("Application killed. "+w.Application.Diagnostics, "the application's state")
	}
	w.weigh(w.Application.Diagnostics, "the application's diagnostics")
	if w.DAG != nil {
		w.Diagnosis = w.Diagnosis.WithID(w.DAG.ID)
	}
	masters := w.Application.masters
	if len(masters) == 0 {
		return
	}
	master := masters[len(masters)-1]
	var syslog string
	if w.DAG == nil && w.Diagnosis.Class != classifier.KilledByUser { // It is MapReduce's master, or it died while starting.
		syslog = w.read(ctx, master, "syslog", -masterLogTail)
	}
	if attempts := failedJobAttempts(w.Application.ID, syslog); len(attempts) > 0 {
		w.Diagnosis.Phase = cmp.Or(w.Diagnosis.Phase, classifier.PhaseRun)
		w.followAttempts(ctx, "", attempts)
		return
	}
	w.Diagnosis = w.Diagnosis.WithPlace(classifier.Diagnosis{Container: master.id, Node: host(master.node)})
	if !w.Diagnosis.Open() {
		return
	}
	text := jvmLines(w.read(ctx, master, "stderr", -taskLogTail)) + jvmLines(w.read(ctx, master, "stdout", -taskLogTail))
	if w.DAG == nil {
		text += atLevels(syslog, "ERROR", "FATAL")
	} else {
		text += atLevels(w.read(ctx, master, masterLogPrefix+w.DAG.ID, -taskLogTail), "FATAL")
	}
	// The heading is YARN's own, and tells the classifier whose errors these are. By itself it proves nothing: a
	// log that just stops may belong to a master that a person killed.
	found := w.rules.Classify("AM Container for " + w.Application.ID + "\n" + text)
	if found.Class != classifier.AMLost || w.Application.State == failed {
		w.Diagnosis = w.Diagnosis.Refined(found, "the application master's logs")
	}
}
