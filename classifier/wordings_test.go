package classifier_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hivegate/hivegate/classifier"
)

// These tests have the wordings of Tez and Hadoop that the lab's one node does not produce.

const (
	container = "container_e17_17_0001_01_000002"
	finished  = "Container " + container + " finished with diagnostics set to [Container failed, "
)

func TestWordingsOfTezAndYARN(t *testing.T) {
	const (
		refusal  = "org.apache.tez.dag.api.TezException: Failed to submit application_17_0001 to YARN : "
		byUser   = refusal + "Application application_17_0001 submitted by user bob "
		rejected = refusal + "Reject application application_17_0001 submitted by user bob "
		shuffle  = "org.apache.tez.runtime.library.common.shuffle.orderedgrouped."
	)
	for class, texts := range map[classifier.Class][]string{
		classifier.DAGSubmitConfig: {
			refusal + "org.apache.hadoop.security.AccessControlException: Queue root.etl is STOPPED. Cannot accept submission of application: application_17_0001",
			byUser + "to ambiguous queue: etl please use full queue path instead.",
			refusal + "Application application_17_0001 submission by user : bob to specified queue : etl is prohibited. Verify automatic queue mapping for user exists",
			refusal + "Failed to place application application_17_0001 in a queue and submit context queue is null or empty",
			rejected + "application rejected by placement rules.",
			rejected + "with an empty queue name.",
			rejected + "with an illegal queue name .etl.",
			refusal + "Unable to match app application_17_0001 to a queue placement policy",
			"org.apache.tez.dag.api.SessionNotRunning: TezSession has already shutdown. Incompatible versions found, clientVersion=0.10.4, AMVersion=0.9.2",
		},
		classifier.QueueFull: {refusal + "Maximum system application limit reached,cannot accept submission of application: application_17_0001"},
		classifier.ShuffleFetch: {
			failedDAG("Error: Error while running task ( failure ) : " + thrown(shuffle+"Shuffle$ShuffleError: error in shuffle in Fetcher_O {Map_1} #0", shuffle+"Shuffle.run") +
				"Caused by: " + thrown("java.io.IOException: Failed 30 times trying to download from Map_1_000004_00. threshold=30", shuffle+"ShuffleScheduler.copyFailed")),
		},
		classifier.QuotaOrDiskFull: {
			failedDAG(finished + "exitCode=-109. Container [pid=7,containerID=" + container + "] is logging beyond the container total log limit.\n]"),
		},
	} {
		for _, text := range texts {
			assert.Equal(t, class, classifier.Classify(text).Class, text)
		}
	}
}

func TestAnInterruptedCommitCountsAsPublishing(t *testing.T) {
	for _, text := range []string{
		"Dag received [DAG_TERMINATE, SERVICE_PLUGIN_ERROR] in COMMITTING state.",
		"DAG dag_17_0001_1 can not be recovered due to DAG Commit was in progress, not recoverable, dagId=dag_17_0001_1",
		"DAG dag_17_0001_1 can not be recovered due to Vertex has been committed, but its full recovery events are not seen",
		"Job commit from a prior MRAppMaster attempt is potentially in progress. Preventing multiple commit executions",
	} {
		assert.Equal(t, classifier.PhasePublish, classifier.Classify(tezTask+text).Phase, text)
	}
}

func TestMemoryFiguresAreThoseOfTheLimitThatWasHit(t *testing.T) {
	const tooLarge = " is more than the supported max container capability in the cluster. Killing the Job. "
	killed := func(limit, usage string) string {
		return failedDAG(finished + "exitCode=-103. Container [pid=7] is running " + limit + ". Current usage: " + usage + " virtual memory used. Killing container.\n]")
	}
	for text, want := range map[string]classifier.Memory{
		killed("9B beyond the 'VIRTUAL' memory limit", "300.5 MB of 1 GB physical memory used; 2.5 GB of 2.1 GB"): {UsedMB: 2560, AllowedMB: 2150},
		killed("beyond physical memory limits", "1.0 GB of 1 GB physical memory used; 2.5 GB of 2.1 GB"):          {UsedMB: 1024, AllowedMB: 1024},

		"The required MAP capability" + tooLarge + "mapResourceRequest: <memory:9000, vCores:1> maxContainerCapability:<memory:8192, vCores:4>":   {RequestedMB: 9000, ClusterMaxMB: 8192},
		"REDUCE capability required" + tooLarge + "reduceResourceRequest: <memory:9000, vCores:1> maxContainerCapability:<memory:8192, vCores:4>": {RequestedMB: 9000, ClusterMaxMB: 8192},
	} {
		assert.Equal(t, want, classifier.Classify(text).Memory, text)
	}
}

func TestMapReduceTimeoutIsAHang(t *testing.T) {
	for _, wording := range []string{"Timed out after 600 secs", "task timeout set: 600s, taskTimedOut: true; task stuck timeout set: 600s, taskStuck: false"} {
		d := classifier.Classify("AttemptID:attempt_17_0001_m_000000_0 " + wording)
		assert.Equal(t, []any{classifier.Opaque, classifier.SymptomHung}, []any{d.Class, d.Symptom}, wording)
	}
}

func TestContainerThatEndedWhileLaunching(t *testing.T) {
	d := classifier.Classify(failedDAG("Container" + container + " finished while trying to launch. Diagnostics: [Container failed, exitCode=1. ]"))
	assert.Equal(t, container, d.Container)
}
