# Not shipped: it spends an attempt on measuring. It needs --yarn, and a file name that sorts before 15-task-oom.yaml.
name: gc-logging
description: A task ran out of heap. Run it again with GC logging, then size its heap from the log.
when: failure.class == "task_oom" && engine == "tez" && failure.gc.verdict != "leak"
retry:
  - when: failure.gc.collections == 0
    overlay:
      # Until the container's size is set, Hive takes MapReduce's options instead of hive.tez.java.opts.
      hive.tez.container.size: {expr: memory.container_mb}
      # Java 8 needs the last option, and later versions no longer know it.
      hive.tez.java.opts:
        expr: >-
          (number("hive.tez.container.size") > 0 ? settings["hive.tez.java.opts"]
          : trim(settings["mapreduce.admin.map.child.java.opts"] + " " + settings["mapreduce.map.java.opts"]))
          + " -verbose:gc -XX:+IgnoreUnrecognizedVMOptions -XX:+PrintGCTimeStamps"
  - when: failure.gc.suggested_heap_mb > 0
    resize:
      heap_mb: {expr: failure.gc.suggested_heap_mb}
      container_mb: {expr: "max(memory.container_mb, failure.gc.suggested_heap_mb / 0.8)"}
