cases:
  - name: asks for the cluster's maximum, and fits the heap to it
    error: |
      Error while compiling statement: FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask. Vertex's TaskResource is beyond the cluster container capability,Vertex=vertex_1_0001_1_00 [Map 1], Requested TaskResource=<memory:100000, vCores:1>, Cluster MaxContainerCapability=<memory:4096, vCores:4>
    facts:
      settings: {hive.tez.container.size: 100000, hive.tez.java.opts: -Xmx80g}
    expect:
      policy: container-too-large
      overlay: {hive.tez.container.size: 4096, hive.tez.java.opts: -Xmx3276m}

  - name: needs only the error's figures
    error: |
      Error while compiling statement: FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask. Vertex's TaskResource is beyond the cluster container capability,Vertex=vertex_1_0001_1_00 [Map 1], Requested TaskResource=<memory:100000, vCores:1>, Cluster MaxContainerCapability=<memory:4096, vCores:4>
    expect:
      overlay: {hive.tez.container.size: 4096}

  - name: cannot help with too many cores
    error: |
      Error while compiling statement: FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask. Vertex's TaskResource is beyond the cluster container capability,Vertex=vertex_1_0001_1_00 [Map 1], Requested TaskResource=<memory:2048, vCores:64>, Cluster MaxContainerCapability=<memory:4096, vCores:4>
    facts:
      settings: {hive.tez.container.size: 2048}
    expect: {retry: false, advice: cores}

  - name: shrinks only the MapReduce container that is too large
    error: |
      REDUCE capability required is more than the supported max container capability in the cluster. Killing the Job. reduceResourceRequest: <memory:9000, vCores:1> maxContainerCapability:<memory:4096, vCores:4>
    facts:
      settings: {hive.execution.engine: mr, mapreduce.map.memory.mb: 1024, mapreduce.reduce.memory.mb: 9000}
    expect:
      overlay: {mapreduce.reduce.memory.mb: 4096}
