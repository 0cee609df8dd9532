package classifier

import "slices"

// Phrases that several rules share.
var (
	heapError = []string{
		"outofmemoryerror", "java heap space", "gc overhead limit exceeded", "out of memory error",
		"requested array size exceeds", "insufficient memory for the java runtime",
	}
	memoryKill = []string{
		"beyond physical memory", "beyond virtual memory", "beyond the 'physical'", "beyond the 'virtual'", "physical memory used",
		"exitcode=-104", "exitcode: -104", "exitcode=-103", "exitcode: -103", "exceeding memory limits", "exceeding physical memory", "beyond memory-limits",
	}
	masterContainer = []string{"am container for", "am container is", "dagappmaster", "mrappmaster"}
	missingFile     = []string{"filenotfoundexception", "file does not exist", "nosuchkey", "nosuchfileexception", "pathnotfoundexception"}
	networkError    = []string{
		"connection refused", "connection reset", "connection timed out", "connect timed out", "read timed out", "read timeout", "broken pipe",
		"sockettimeoutexception", "connecttimeoutexception", "connectexception", "socketexception", "noroutetohostexception", "nohttpresponseexception", "no route to host",
	}
	engineBug = []string{
		"nullpointerexception", "classcastexception", "arrayindexoutofboundsexception", "indexoutofboundsexception", "assertionerror",
		"negativearraysizeexception", "illegalstateexception", "unsupportedoperationexception", "cannot be cast to",
	}
	metastoreNames = []string{"metaexception", "metastore", "meta store", "hivemetastore", "unable to fetch table", "lockexception", "thrifthivemetastore"}
)

// intentRules come before all others, an administrator's included: what a person stopped must stay stopped.
var intentRules = []rule{
	{class: QueryTimeout, sign: "the statement ran into its time limit", level: inStatement,
		says: []string{"query timed out", "query timeout", "sqltimeoutexception", "exceeded the lifetime period", "query was cancelled due to timeout", "could not be acquired within the compile lock", "attempt to acquire compile lock timed out"}},
	{class: KilledByUser, sign: "a person or a workload rule stopped the query or its application", level: inStatement,
		says: []string{
			"dag_kill", "killed by user", "killed by client", "killed by admin", "application killed", "kill application", "sending client kill", "kill dag request",
			"query was cancelled", "query was canceled", "query has been cancelled", "query was killed", "query killed", "kill query",
			"command has been interrupted", "operation cancelled", "user invoked kill", "violated. current value", "received a kill request",
		}},
	{class: KilledByUser, sign: "a MapReduce job was killed, and not by its own master", level: inStatement,
		says: []string{"job received kill"}, unless: []string{"max container capability", "total number of created files"}},
}

// causeRules are in order of strength: causes come before their wrappers, and before what they set off.
var causeRules = []rule{
	// Memory.
	{class: AMOOM, sign: "the application master's container ran out of memory", says: slices.Concat(heapError, memoryKill), with: masterContainer, level: inStatement},
	{class: AMOOM, sign: "the heap ran out in the application master, as while computing splits", says: heapError, level: inVertex,
		with: []string{"root_input_init_failure", "initializer failed", "am_usercode_failure", "init_failure"}},
	{class: AMOOM, sign: "the heap ran out in the application master's code", says: heapError, level: inStatement | inVertex,
		frames: []string{".tez.dag.app.", ".HiveSplitGenerator.", ".mapreduce.v2.app."}},
	{class: MapJoinOOM, sign: "Hive stopped a map join whose hash table outgrew its allowance",
		says: []string{"mapjoinmemoryexhaustion", "hash table loading exceeded memory", "map local work exhausted memory", "overflows maximum array size"}},
	{class: MapJoinOOM, sign: "the heap ran out while a map join's hash table was built", says: heapError,
		frames: []string{"HashTableLoader", ".loadHashTable", "MapJoinTableContainer", "MapJoinBytesTableContainer", "BytesBytesMultiHashMap", "HybridHashTableContainer", "HashMapWrapper", ".mapjoin.fast.", "HashTableSinkOperator", "MapJoinEagerRowContainer", "MapredLocalTask."}},
	{class: MapJoinOOM, sign: "the heap ran out while a map join's table was loaded in the background", says: heapError, with: []string{"async initialization failed"}},
	{class: MapJoinOOM, sign: "the heap ran out in the local task that builds map-join tables", says: heapError, task: "MapredLocalTask"},
	{class: SortBufferOOM, sign: "the sort buffer is larger than the task's memory",
		says: []string{"less than the available task memory"}},
	{class: SortBufferOOM, sign: "the sort buffer is larger than an array can be", says: []string{"invalid \""}, frames: []string{"$MapOutputBuffer.init", "Sorter.<init>", "Sorter.computeSortBufferSize"}},
	{class: SortBufferOOM, sign: "the heap ran out while an output buffer was allocated", says: heapError,
		frames: []string{"PipelinedSorter", "DefaultSorter", "ExternalSorter", "$MapOutputBuffer.", "UnorderedPartitionedKVWriter"}},
	{class: ShuffleOOM, sign: "the heap ran out during the shuffle", says: heapError, with: []string{"error in shuffle", "shuffleerror"}},
	{class: ShuffleOOM, sign: "the heap ran out while fetched data was buffered or merged", says: heapError,
		frames: []string{".common.shuffle.", ".mapreduce.task.reduce.", "$ReduceCopier", "TezMerger", ".mapred.Merger$"}},
	{class: WriterOOM, sign: "Parquet has too many files open for the heap", says: []string{"smaller than the minimum allocation size"}},
	{class: WriterOOM, sign: "the heap ran out in a file writer", says: heapError,
		frames: []string{"WriterImpl", "TreeWriter", "OrcRecordWriter", "OrcRecordUpdater", "PhysicalFsWriter", "orc.impl.OutStream", "ParquetRecordWriter", "ParquetWriter", "PageWriteStore", "ColumnWrite", "ValuesWriter", "FileSinkOperator", "RCFile$Writer"}},
	{class: HashAggregationOOM, sign: "the heap ran out in a hash aggregation", says: heapError,
		frames: []string{"GroupByOperator.processHashAggr", "$ProcessingModeHashAggregate", "KeyWrapperFactory", "VectorHashKeyWrapper"}},
	{class: HS2OOM, sign: "the heap ran out in one of HiveServer2's own tasks", says: append([]string{"metaspace", "permgen space", "create new native thread", "direct buffer memory"}, heapError...), level: inStatement, task: "Task", codes: []int{-101}},
	{class: HS2OOM, sign: "the heap ran out while HiveServer2 served a call", says: heapError, level: inStatement,
		with: []string{"internal error processing", "error running query", "hiveserver2-", "failed: outofmemoryerror", "hive internal error", "error in thread pool"}},
	{class: HS2OOM, sign: "the heap ran out in HiveServer2's code", says: heapError, level: inStatement,
		frames: []string{".hive.service.", ".hive.ql.parse.", ".hive.ql.optimizer.", ".hive.ql.Driver", ".calcite.", ".FetchTask.", ".FetchOperator.", ".hive.metastore.", ".thrift."}},
	{class: ContainerMemoryLimit, sign: "YARN killed a container for exceeding its memory", says: memoryKill},
	{class: TaskOOM, sign: "a task ran out of heap", says: heapError},
	{class: MapJoinOOM, sign: "the local task that builds map-join tables exited as it does when memory runs out", task: "MapredLocalTask", codes: []int{3, 137}},
	{class: MapJoinOOM, sign: "that local task's exit status is the one for running out of memory", says: []string{"execution failed with exit status: 3"}},

	// Limits and checks.
	{class: DynamicPartitionLimit, sign: "the statement creates too many partitions or files",
		says: []string{"too many dynamic partitions", "number of dynamic partitions", "hive.exec.max.dynamic.partitions", "total number of created files"}},
	{class: DynamicPartitionLimit, sign: "Hive's return code for too many dynamic partitions", task: "Task", codes: []int{20004}},
	{class: DynamicPartitionStrict, sign: "dynamic partitioning is strict or off", phase: PhaseCompile,
		says: []string{"dynamic partition strict mode", "dynamic partition is disabled"}},
	{class: StrictModeCheck, sign: "a strict check refused the statement", phase: PhaseCompile,
		says: []string{"disabled for safety reasons", "in strict mode", "no partition predicate", "hive.strict.checks", "unsafe compares between", "exceeds limit (=", "number of partitions scanned", "hive.strict.timestamp.conversion"}},
	{class: TooManyCounters, sign: "the job has more counters than the limit", says: []string{"too many counter", "counters limit exceeded", "counter_limits_exceeded", "counters.limitexceededexception", "countersexceededexception"}},

	// Starting the application and its containers.
	{class: QueueFull, sign: "the queue admits no more applications", phase: PhaseSubmit,
		says: []string{"cannot accept submission of application", "am resource limit exceeded", "maximum number of applications", "reached the maximum application limit", "application limit reached"}, unless: []string{"is stopped. cannot accept"}},
	{class: QueueFull, sign: "HiveServer2 has no thread or session free", owner: OwnerHive, phase: PhaseSubmit,
		says: []string{"background threadpool cannot accept", "connection limit per", "too many concurrent queries", "over max connections", "connection limit reached"}},
	{class: DAGSubmitConfig, sign: "a container is larger than the cluster's maximum; see hive.tez.container.size and tez.am.resource.memory.mb", owner: OwnerYARN, phase: PhaseSubmit,
		says: []string{"beyond the cluster container capability", "invalidresourcerequestexception", "invalid resource request", "more than the supported max container capability"}},
	{class: DAGSubmitConfig, sign: "YARN refused the queue or the user; see tez.queue.name", owner: OwnerYARN, phase: PhaseSubmit,
		says: []string{"unknown queue", "non-leaf queue", "not a leaf queue", "cannot submit application", "does not have permission to submit", "is stopped. cannot accept", "is banned", "is not whitelisted", "rejected by queue placement", "rejected by placement rules", "to a queue placement policy", "failed to place application", "ambiguous queue", "empty queue name", "illegal queue name", "verify automatic queue mapping"}},
	{class: DAGSubmitConfig, sign: "the JVM refused its options; see hive.tez.java.opts and tez.am.launch.cmd-opts", owner: OwnerUser,
		says: []string{"unrecognized vm option", "could not create the java virtual machine", "improperly specified vm option", "invalid maximum heap size", "invalid initial heap size", "initial heap size set to a larger", "conflicting collector combinations", "conflicting gc options", "error occurred during initialization of vm"}},
	{class: DAGSubmitConfig, sign: "MapReduce's own jars cannot be found; see mapreduce.application.classpath", owner: OwnerYARN, phase: PhaseSubmit,
		says: []string{"main class org.apache.hadoop.mapred"}},
	{class: DAGSubmitConfig, sign: "Tez's own jars cannot be found; see tez.lib.uris", phase: PhaseSubmit,
		says: []string{"tez.lib.uris", "could not find or load main class", "invalid configuration of tez jars"}},
	{class: DAGSubmitConfig, sign: "the application master's Tez is not the version that HiveServer2 has; see tez.lib.uris", phase: PhaseSubmit,
		says: []string{"incompatible versions found, clientversion"}},
	{class: DAGSubmitConfig, sign: "a file that the session needs is missing; see tez.lib.uris and hive.aux.jars.path", phase: PhaseSubmit,
		says: missingFile, level: inStatement, task: "TezTask", codes: []int{1}, unless: []string{"vertex failed"}},
	{class: DAGSubmitConfig, sign: "a jar that the job needs is missing; see ADD JAR and hive.aux.jars.path", phase: PhaseSubmit,
		says: missingFile, level: inStatement, when: matches(missingJar)},
	{class: DAGSubmitConfig, sign: "a file that Tez ships to its containers is missing; see tez.lib.uris", phase: PhaseSubmit,
		says: missingFile, frames: []string{".TezClientUtils.", ".DagUtils.localize", ".FSDownload."}},
	{class: DAGSubmitConfig, sign: "the cluster is not set up for this job",
		says: []string{"wrong fs:", "delegation token can be issued only", "invalidauxserviceexception", "auxservice:", "cannot initialize cluster", "failed to specify server's kerberos principal", "can't get master kerberos principal", "no filesystem for scheme", "changed on src filesystem", "previous writer likely failed", "split metadata size exceeded", "longer than maximum configured rpc length", "error constructing docker command", "does not allow docker mount", "empty mount table", "invalid tasklaunchcmdopts", "java_home is not set", "bin/java: no such file"}},

	// Rights and classes.
	{class: AuthExpired, sign: "a ticket, token or key is no longer valid",
		says: []string{"invalidtoken", "can't be found in cache", "token has expired", "token is expired", "expiredtoken", "ticket expired", "failed to find any kerberos tgt", "gss initiate failed", "no valid credentials provided", "client cannot authenticate via", "token included in the request is", "ticket is no longer valid", "is expired, current time", "clock skew too great", "kerberosauthexception", "login failure for", "signature expired"}},
	{class: PermissionDenied, sign: "the user lacks a privilege",
		says: []string{"permission denied", "accesscontrolexception", "hiveaccesscontrolexception", "accessdenied", "access denied", "authorization failed", "authorizationexception", "no valid privileges", "not allowed to impersonate", "is not allowed to", "status code: 403", "403 forbidden", "cannot modify ", "does not have privileges", "doesn't belong to role", "has to belong to admin role", "ownership/permissions", "operation not permitted", "insufficient lake formation permission", "is not authorized to", "should be writable", "error validating the login", "insufficient privilege", "authorizationpermissionmismatch", "unauthorized connection for super-user", "invalidaccesskeyid"}},
	{class: StatsFailed, sign: "gathering statistics failed after the data was written", task: "StatsTask"},
	{class: StatsFailed, sign: "gathering statistics from the files' footers failed", task: "StatsNoJobTask"},
	{class: ClassNotFound, sign: "a class is missing, or is of another version",
		says: []string{"classnotfoundexception", "noclassdeffounderror", "nosuchmethoderror", "nosuchfielderror", "abstractmethoderror", "incompatibleclasschangeerror", "unsupportedclassversionerror", "unsatisfiedlinkerror", "illegalaccesserror", "verifyerror", "linkageerror", "serviceconfigurationerror", "unable to find class", "class not found", "cannot find class", "cannot validate serde", "error in loading storage handler", "unable to load class", "not found in the classpath", "no suitable driver", "library not available", "could not load class"}},
	{class: ClassNotFound, sign: "an Error inside HiveServer2 names only a class or a method", task: "Task", codes: []int{-101},
		says: []string{"org/apache/", "com/google/", "(ljava/", "(lorg/", "(zljava/", "could not initialize class", "tried to access", "loader constraint"}},

	{class: ClassNotFound, sign: "Hive's whole reason is the name of a class or a constant", says: []string{"return code "}, when: matches(bareName)},

	// The user's code and data.
	{class: BadRowOrUDF, sign: "a function threw the exception", when: func(t *trace) bool { return t.fromUDF }},
	{class: BadRowOrUDF, sign: "a function or a SerDe refused a value", quotes: true,
		says: []string{"unable to execute method", "while processing writable", "assert_true():", "row is not a valid json", "jsonparseexception", "unparseable date", "could not be parsed at index"}},
	{class: SyntaxError, sign: "the parser refused the statement", quotes: true, phase: PhaseCompile,
		says: []string{"failed: parseexception", "parseexception line", "parseexception:line", "parseexception: line", "failed: parse error", "cannot recognize input near", "noviablealtexception", "mismatched input", "missing eof at", "extraneous input"}},
	{class: SemanticError, sign: "the statement names something that does not exist, or already does", quotes: true,
		says: []string{"table not found", "invalid table alias", "invalid column reference", "invalid function", "database does not exist", "partition not found", "table already exists", "alreadyexistsexception", "nosuchobjectexception(", "nosuchobjectexception:", "table or view not found", "expression not in group by key", "ambiguous column reference", "duplicate column name"}},
	{class: BadRowOrUDF, sign: "a value is not a number", quotes: true, says: []string{"for input string"},
		with: []string{"hive runtime error", "serdeexception", "error evaluating"}},
	{class: BadRowOrUDF, sign: "a function was given a value that is not a number", quotes: true, says: []string{"for input string"}, when: func(t *trace) bool { return t.quotedByUDF }},
	{class: BadRowOrUDF, sign: "a script or a constraint refused a row",
		says: []string{"custom script", "[error 20000]", "[error 20001]", "[error 20003]", "dataconstraintviolationerror", "constraint violated", "cardinality violation", "scalar subquery expression returns more than one row", "subprocess failed with code"}},
	{class: BadRowOrUDF, sign: "Hive's return code for a script that failed", task: "Task", codes: []int{20000, 20001, 20003}},

	// Locks, transactions and the metastore.
	{class: WriteConflict, sign: "another transaction wrote the same data", phase: PhasePublish,
		says: []string{"write conflict", "found conflicting files", "found new conflicting", "commitfailedexception", "cannot commit, missing data files", "the table has been modified"}},
	{class: WriteConflict, sign: "another transaction kept outdating the statement's snapshot", says: []string{"snapshot was outdated"}},
	{class: MetastoreUnavailable, sign: "the metastore or its database cannot be reached",
		says: []string{"could not connect to meta store", "error communicating with the metastore", "unable to instantiate org.apache.hadoop.hive", "timeout when executing method", "communications link failure", "unable to open a test connection", "metastoreclient lost connection", "connection is not available, request timed out", "could not create connection to database", "lock wait timeout exceeded", "too many connections", "deadlock found when trying", "jdofataldatastoreexception"}},
	{class: MetastoreUnavailable, sign: "a call to the metastore broke off", says: append([]string{"ttransportexception"}, networkError...), with: metastoreNames, unless: []string{"call from "}},
	{class: MetastoreUnavailable, sign: "a Thrift call made by one of Hive's tasks broke off", says: []string{"ttransportexception"}, task: "Task"},
	{class: MetastoreUnavailable, sign: "a connection broke while Hive changed a table", says: networkError, with: []string{"unable to alter", "unable to drop", "unable to create table"}, unless: []string{"call from "}},
	{class: MetastoreUnavailable, sign: "the metastore's client lost its connection", says: append([]string{"ttransportexception"}, networkError...), frames: []string{".hive.metastore."}},
	{class: LockTimeout, sign: "another statement holds a lock",
		says: []string{"locks on the underlying objects cannot be acquired", "lock acquisition for", "unable to acquire implicit", "unable to acquire explicit", "could not acquire lock", "waiting for lock", "waitingforlockexception", "conflicting lock present", "unable to acquire lock"}},

	// Storage.
	{class: QuotaOrDiskFull, sign: "a disk or a quota is full",
		says: []string{"no space left on device", "no space available", "dsquotaexceededexception", "nsquotaexceededexception", "quotaexceededexception", "quota exceeded", "diskspace quota", "namespace quota", "could not find any valid local directory", "diskoutofspaceexception", "not enough space on the disk", "directory item limit", "local-dirs are bad", "local-dirs usable space is below", "too much write to local file system", "is logging beyond the container", "disk full"}},
	{class: StorageThrottled, sign: "the store asked for fewer requests",
		says: []string{"slowdown", "slow down", "reduce your request rate", "awsservicethrottledexception", "throttlingexception", "too many requests", "rate exceeded", "ratelimitexceeded", "over the account limit", "serverbusy", "server is busy", "timeout waiting for connection from pool", "being throttled", "status code: 429", "toomanyrequests", "requestlimitexceeded", "provisionedthroughputexceeded", "server too busy"}},
	{class: ShuffleFetch, sign: "a task could not fetch another's output",
		says: []string{"too many fetch failures", "too many fetch-failures", "too many output errors", "max_failed_unique_fetches", "fetchfailedexception", "failed to fetch input", "times trying to download from", "fetch failure", "failed to shuffle output", "input_read_error", "metadatafetchfailedexception"}},
	{class: ShuffleFetch, sign: "a connection broke during the shuffle", says: append([]string{"failed to connect to", "sslexception", "invalid header", "server returned http response code"}, networkError...), with: []string{"error in shuffle", "shuffleerror", "fetch failed"}},
	{class: CorruptFile, sign: "a file is damaged, or not in the table's format",
		says:   []string{"malformed orc file", "invalid postscript", "fileformatexception", "not a parquet file", "parquetdecodingexception", "can not read value at", "not a sequencefile", "not a rcfile", "not a data file", "not an avro data file", "checksumexception", "checksum error", "invalidprotocolbufferexception", "unexpected end of input stream", "incorrect header check", "not a gzip file", "not in gzip format", "invalid sync", "buffer size too small", "read past end of", "can not read class org.apache.parquet", "zipexception", "invalid stored block lengths", "expected magic number", "bad compression data", "could not decompress", "invalid distance", "invalid block type", "crc failure", "file is corrupt", "corrupted file", "block size invalid or too large", "can't finish byte read"},
		unless: slices.Concat(networkError, missingFile, []string{"blockmissingexception", "filesystem closed"})},
	{class: CorruptFile, sign: "the table's SerDe does not fit its file format", says: []string{"orcstruct cannot be cast to org.apache.hadoop.io.", "cannot be cast to org.apache.hadoop.hive.ql.io.orc.orc"}},
	{class: StorageTransient, sign: "the file system is failing over, or short of healthy nodes",
		says: []string{"standbyexception", "in state standby", "safemodeexception", "is in safe mode", "blockmissingexception", "could not obtain block", "cannot obtain block length", "could only be replicated to", "could only be written to", "all datanodes", "failed to replace a bad datanode", "notreplicatedyetexception", "unable to close file because", "retriableexception", "premature eof", "premature end of content-length", "filesystem closed", "unable to execute http request", "status code: 500", "status code: 503", "service unavailable", "fileincompleteexception", "unable to create new block", "bad connect ack", "bad response error", "no live nodes contain", "namenode still not started", "status code: 502", "status code: 504", "we encountered an internal error", "operationtimedout"}},
	{class: MoveFailed, sign: "the output could not be moved into place", task: "MoveTask"},
	{class: MoveFailed, sign: "the output could not be renamed or committed", phase: PhasePublish, level: inStatement | inVertex,
		says: []string{"unable to move source", "job commit failed", "commit failed for output", "commit_failure", "exception when loading"}},
	{class: MoveFailed, sign: "finished output could not be renamed", says: []string{"unable to rename output", "failed to rename"}, unless: missingFile},
	{class: FileVanished, sign: "a file that was listed is gone", unless: []string{"file name too long", "too many open files", "exitcode: -1000", "exitcode=-1000", "is a directory", "path is not a file"},
		says: append([]string{"input path does not exist", "leaseexpiredexception", "remotefilechangedexception", "no lease on", "the specified key does not exist", "blobnotfound"}, missingFile...)},
	{class: StorageTransient, sign: "a connection to the file system broke", says: networkError, frames: []string{".hadoop.hdfs.", ".hadoop.fs.", ".amazonaws."}},
	{class: StorageTransient, sign: "a call to a NameNode's usual port failed", says: networkError, when: matches(nameNodeCall)},

	// The engine.
	{class: LLAPUnavailable, sign: "no LLAP daemon can take the work",
		says: []string{"no llap daemons", "no running llap daemons", "llap daemons are not running", "failed to find any llap", "service busy", "llap service is not", "no service instances found", "inadequate_total_resources", "specifies task scheduler as llap", "failed to connect to llap"}},
	{class: VectorizationBug, sign: "vectorized code met a type that it does not handle",
		says: []string{"unexpected column vector type", "unimplemented vector assigner", "could not vectorize", "vectorizedrowbatch cannot be cast", "no vector argument type", "output column number expected to be", "vectorization context", "incompatible bytes vector column", "unsuported vector output type", "unexpected hash table key type"}},
	{class: VectorizationBug, sign: "a cast between column vectors failed", says: []string{"exec.vector."}, with: []string{"cannot be cast to", "classcastexception"}},
	{class: VectorizationBug, sign: "a column vector was not of the expected type", says: []string{"cannot be cast to"}, when: matches(vectorCast)},
	{class: VectorizationBug, sign: "vectorized code failed on its own data structures", says: engineBug, when: thrownIn(".vector.", "Vectoriz")},
	{class: CBOFailure, sign: "the cost-based optimizer failed", phase: PhaseCompile,
		says: []string{"org.apache.calcite", "calciteexception", "cbo failed", "cannot add expression of different type to set", "error while applying rule", "cannotplanexception", "failed to encode", "rowtype of new rel"}},
	{class: CBOFailure, sign: "the cost-based optimizer's code threw the exception", phase: PhaseCompile, unless: []string{"semanticexception"}, when: thrownIn(".calcite.")},

	// Wrappers, which count only where nothing above names a cause.
	{class: SemanticError, sign: "the compiler refused the statement", says: []string{"semanticexception", "error in semantic analysis", "calcitesubquerysemanticexception", "calciteviewsemanticexception", "validationfailuresemanticexception", "udfargument", "nomatchingmethodexception", "ambiguousmethodexception"}, level: inStatement},
	{class: SemanticError, sign: "Hive refused the change to the table or database", level: inStatement,
		says: []string{"return code 10", "[error 10", "invalidoperationexception", "invalidobjectexception", "have types incompatible", "already exists", "is not empty", "serde may be incompatible"}, unless: []string{"filealreadyexistsexception"}},
	{class: SemanticError, sign: "Hive's reason for refusing the DDL is a rule of its own", level: inStatement, task: "DDLTask", unless: networkError,
		says: []string{"is not supported", "unsupported privilege", "not allowed", "cannot drop", "cannot alter", "cannot grant", "can't be dropped", "can't be declared", "can only be", "must be ", "may not be", "conflicts with", "cannot find field", "strict managed table checks", "no corresponding primary key"}},
	{class: BadRowOrUDF, sign: "a value does not fit its column or function", level: inAttempt | inStatement,
		says: []string{"serdeexception", "udfargument", "numberformatexception", "jsonexception", "datetimeparseexception", "arithmeticexception", "avrotypeexception", "jsonmappingexception", "mismatchedinputexception", "timestamp format must be"}, unless: []string{"for input string", "metaexception"}},
	{class: BadRowOrUDF, sign: "a value is not of its column's type", says: []string{"cannot be cast to", "cannot inspect"}, with: []string{"hadoop.io.", "serde2.io.", "serde2.lazy", "java.lang.string", "java.lang.integer", "java.lang.long"}},
	{class: BadRowOrUDF, sign: "a SerDe could not read a row", when: thrownIn(".serde2.", "SerDe"), with: []string{"hive runtime error", "error evaluating"}},
	{class: CorruptFile, sign: "a file could not be read, and the text gives no other reason", says: []string{"could not read footer", "error reading file"}, unless: networkError},
	{class: LockTimeout, sign: "the statement did not get its locks, and the text gives no other reason", says: []string{"error in acquiring locks"}},
	{class: ShuffleFetch, sign: "the shuffle failed, and the text gives no deeper cause", says: []string{"error in shuffle in"}, when: func(t *trace) bool { return len(t.links) == 1 }},
	{class: ShuffleFetch, sign: "a task that had succeeded was failed, as happens when its output cannot be fetched", says: []string{"failed after vertex succeeded"}},
	{class: DAGSubmitConfig, sign: "a container's files could not be prepared; see tez.lib.uris", says: []string{"exitcode: -1000", "exitcode=-1000", "download and unpack failed"}},
	{class: VectorizationBug, sign: "vectorized code could not read a serialized row", says: []string{"deserializeread detail"}},
	{class: AMLost, sign: "the application master died or cannot be reached", level: inStatement,
		says: []string{"am container for", "am record not found", "no running dag at present", "sessionnotrunning", "tezsession has already shutdown", "applicationmaster for attempt", "application not running", "applicationnotfoundexception"}},
	{class: NodeLost, sign: "a node was lost, or YARN took the container back",
		says: []string{"on a *lost* node", "on a lost node", "node_failed", "container preempted", "preempted by scheduler", "attempt preempted", "container disk failed", "unusable node", "node is decommission", "exitcode=-100.", "exit status: -100.", "communication error", "container expired since", "nmnotyetreadyexception", "exitcode=-102", "exit status: -102"}},
	{class: NodeLost, sign: "a node failed under the attempt", says: []string{"node "}, when: matches(failedNode)},
	{class: NodeLost, sign: "the node that was to start the container cannot be reached", says: networkError, with: []string{"container launch failed"}},
	{class: DAGSubmitConfig, sign: "a node refused to start the container", owner: OwnerYARN, says: []string{"container launch failed"}, with: []string{"illegalargumentexception", "unknownhostexception"}},
	{class: ContainerMemoryLimit, sign: "the kernel killed a container, as it does when memory runs out", says: []string{"exitcode=137", "exit code is 137", "exit code 137"}},
	{class: BadRowOrUDF, sign: "Hive names a row or an expression, and no deeper cause", says: []string{"while processing row", "error evaluating"}, when: (*trace).endsInWrapper},
	{class: Other, sign: "the text names an exception that no class covers", when: (*trace).namesCause},
	{class: Other, sign: "the text names a failed cast, or an internal error", says: []string{"cannot be cast to", "hive internal error", "invalid transition"}},
	{class: Other, sign: "Hive gives a reason that no class covers", says: reasonOpeners, when: (*trace).givesReason},
	{class: Opaque, sign: "an attempt hung and left no exception", says: hangs},
	{class: Opaque, sign: "a container exited and left no exception", says: deaths},
	{class: Opaque, sign: "an attempt failed and left no exception", level: inAttempt},
	{class: Opaque, sign: "a vertex failed and left no exception", level: inVertex},
	nothingNamed,
}

var nothingNamed = rule{class: Opaque, sign: "the text names no cause"}
