cases:
  - name: fetches more to disk
    error: |
      Error while compiling statement: FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask. Vertex failed, vertexName=Reducer 2, vertexId=vertex_1_0001_1_00, diagnostics=[Task failed, taskId=task_1_0001_1_00_000000, diagnostics=[TaskAttempt 0 failed, info=[Error: Error while running task ( failure ) : java.lang.OutOfMemoryError: Java heap space
        at org.apache.tez.runtime.library.common.shuffle.orderedgrouped.MergeManager.reserve(MergeManager.java:470)
      ]]]DAG did not succeed due to VERTEX_FAILURE. failedVertices:1 killedVertices:0
    facts:
      settings: {}
    expect:
      policy: shuffle-oom
      overlay: {tez.runtime.shuffle.fetch.buffer.percent: 0.35, tez.runtime.shuffle.memory.limit.percent: 0.125}

  - name: uses MapReduce's keys there
    facts:
      failure: {class: shuffle_oom}
      settings: {hive.execution.engine: mr}
    expect:
      overlay: {mapreduce.reduce.shuffle.input.buffer.percent: 0.35, mapreduce.reduce.shuffle.memory.limit.percent: 0.125}

  - name: halves what Tez took over from MapReduce's keys
    facts:
      failure: {class: shuffle_oom}
      settings: {mapreduce.reduce.shuffle.input.buffer.percent: 0.4, mapreduce.reduce.shuffle.memory.limit.percent: 0.1}
    expect:
      overlay: {tez.runtime.shuffle.fetch.buffer.percent: 0.2, tez.runtime.shuffle.memory.limit.percent: 0.05}
