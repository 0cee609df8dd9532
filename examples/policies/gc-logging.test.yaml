cases:
  - name: first turns GC logging on
    facts:
      failure: {class: task_oom}
      settings: {hive.execution.engine: tez, hive.tez.container.size: 1024, hive.tez.java.opts: -Xmx800m}
    expect:
      overlay:
        hive.tez.java.opts: -Xmx800m -verbose:gc -XX:+IgnoreUnrecognizedVMOptions -XX:+PrintGCTimeStamps

  - name: then sizes the heap from the log
    facts:
      failure: {class: task_oom, gc: {collections: 40, verdict: small_heap, suggested_heap_mb: 1536}}
      settings: {hive.execution.engine: tez, hive.tez.container.size: 1024, hive.tez.java.opts: -Xmx800m -verbose:gc}
    expect:
      overlay: {hive.tez.container.size: 1920, hive.tez.java.opts: -verbose:gc -Xmx1536m}

  - name: carries MapReduce's options over if Hive was using those
    facts:
      failure: {class: task_oom}
      settings: {hive.tez.container.size: -1, mapreduce.map.memory.mb: 1024, mapreduce.map.java.opts: -Xmx700m}
    expect:
      overlay:
        hive.tez.container.size: 1024
        hive.tez.java.opts: -Xmx700m -verbose:gc -XX:+IgnoreUnrecognizedVMOptions -XX:+PrintGCTimeStamps
