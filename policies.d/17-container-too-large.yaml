# yaml-language-server: $schema=policy.schema.json
name: container-too-large
description: The session asks for larger containers than the cluster grants.
when: failure.class == "dag_submit_config" && failure.memory.cluster_max_mb > 0
retry:
  - resize:
      container_mb: {expr: "min(memory.container_mb, failure.memory.cluster_max_mb)"}
  # A second refusal, such as a queue's, can name a lower limit.
  - resize:
      container_mb: {expr: "min(memory.container_mb, failure.memory.cluster_max_mb)"}
advice: Ask for no more memory or cores than the cluster grants to one container.
