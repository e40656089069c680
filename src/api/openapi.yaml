# The daemon validates requests against this file, and the tests validate responses against it.
# An operation with x-mcp is also a tool of /mcp. There, `hint` follows the summary, and the keys in `omit` are left
# out of the tool's input schema and of its results.
# Request schemas may use only the keywords that src/base/json_schema.c implements.
openapi: 3.1.0
info:
  title: Spoor
  version: "1"
  summary: Finds the nodes that you want in a network too costly to download.
  description: >-
    Unknown keys and unknown query parameters are refused. An optional key that is null, and a query parameter
    that is empty, count as absent unless their description says otherwise.
  license: {name: MIT, identifier: MIT}
servers:
  - url: ../..
    description: The daemon that serves this document, also behind a proxy that adds a path prefix.
security:
  - token: []
tags:
  - {name: sessions, description: Starting and controlling sessions.}
  - {name: results, description: What a session has found.}
  - {name: screening, description: Reviewers' decisions.}
  - {name: files, description: Reference files and graph files.}
  - {name: sources, description: "Sources, their definitions, and lookups outside a session."}
  - {name: analyses, description: Analyses and comparisons of strategies.}
  - {name: daemon, description: "Settings, tokens and monitoring."}

paths:
  /api/v1/sessions:
    get:
      operationId: list_sessions
      x-mcp:
        omit: [missing_seeds, sources, forecast, stopping, recall_counts]
      tags: [sessions]
      summary: List the sessions, newest first
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_session
      x-mcp:
        hint: >-
          It fetches the nodes most likely to be targets first. Give `source`, `seeds` and `judge`. With the judge
          "human", you decide through get_review_queue and add_decision.
        omit: [sources, imports, prior_labels, known_targets, features, random_seed, total_targets]
      tags: [sessions]
      summary: Start a session
      parameters:
        - name: Idempotency-Key
          in: header
          description: >-
            Makes a retry safe. While the session that was created with this key exists, the same request returns its
            status with the header `Idempotent-Replayed: true`. A different request with the key is refused with 409.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SessionRequest"}}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_session
      x-mcp:
        hint: Call it to follow a session until its `state` is finished, or it waits for a person.
      tags: [sessions]
      summary: Get a session's status
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: update_session
      x-mcp: {}
      tags: [sessions]
      summary: Change a session
      description: >-
        A finished session continues if the change leaves it more to do.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/SessionChange"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_session
      tags: [sessions]
      summary: Delete a session and its results
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/spec:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_session_spec
      tags: [sessions]
      summary: Get the session request with all later changes
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionSpec"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/pause:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: pause_session
      x-mcp: {}
      tags: [sessions]
      summary: Pause a session once the fetches in flight are recorded
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/resume:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: resume_session
      x-mcp: {}
      tags: [sessions]
      summary: Resume a session, and retry its failed requests
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/refresh:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: refresh_session
      tags: [sessions]
      summary: Start the next run of a finished session
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/runs:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_runs
      tags: [results]
      summary: List the runs, oldest first
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/RunList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/seeds:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_seeds
      tags: [sessions]
      summary: List the seeds as they were given, with what became of each
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SeedPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: remove_seed
      tags: [sessions]
      summary: Remove a seed
      parameters:
        - {name: id, in: query, required: true, schema: {type: string, minLength: 1}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: add_seeds
      tags: [sessions]
      summary: Add seeds
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SeedsRequest"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/imports:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: add_import
      tags: [sessions]
      summary: Add the records of a file as candidates
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Import"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/queries:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: add_query
      tags: [sessions]
      summary: Add a search whose results become candidates
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Query"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/step:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: step_session
      tags: [sessions]
      summary: Fetch one node of a paused or external session
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/StepRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/StepResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/steps:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_steps
      tags: [results]
      summary: List the successful fetches in order
      parameters:
        - {$ref: "#/components/parameters/After"}
        - name: limit
          in: query
          description: A page has at most 1,000 items.
          schema: {type: integer, minimum: 1, default: 1000}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/StepPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/next:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_next_nodes
      tags: [results]
      summary: List the frontier, best first
      parameters:
        - {$ref: "#/components/parameters/QueueLimit"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/NodeList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/model:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_model
      tags: [results]
      summary: Get what the strategy has learned
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/recall:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_recall_curve
      tags: [results]
      summary: Get the targets and the recall against the nodes fetched
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/RecallCurve"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/nodes:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: search_nodes
      x-mcp:
        hint: With label "target" it lists what the session has found.
      tags: [results]
      summary: Search the fetched nodes
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/LabelFilter"}
        - name: q
          in: query
          description: Words and "quoted phrases", all of which must occur in the id, the title or the text.
          schema: {type: string, maxLength: 1000}
        - name: sort
          in: query
          description: By the order of fetching, or by the judge's score, highest first.
          schema: {type: string, enum: [step, match], default: step}
        - {$ref: "#/components/parameters/SinceRun"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/NodePage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/node:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_node
      x-mcp: {}
      tags: [results]
      summary: Get one node, with the path from its seed
      parameters:
        - name: id
          in: query
          required: true
          schema: {type: string, minLength: 1}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/NodeDetail"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/failures:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_failures
      tags: [results]
      summary: List the nodes that were not fetched, or not completely
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
        - name: kind
          in: query
          schema: {$ref: "#/components/schemas/FailureKind"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/FailurePage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/yield:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_yield
      tags: [results]
      summary: Get the records and targets that each file, query and source contributed
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Yield"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/flow:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_flow
      tags: [results]
      summary: Get the counts of the PRISMA flow diagram
      parameters:
        - {$ref: "#/components/parameters/SinceRun"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Flow"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/network:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_network
      tags: [results]
      summary: Get the best part of the known network
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 5000, default: 5000}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Network"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/links:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_target_urls
      tags: [results]
      summary: List the URLs that the targets contain
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/UrlList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/events:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: stream_events
      tags: [results]
      summary: Stream events and status changes
      description: >-
        Server-Sent Events. The data of a `status` event is a Status, and that of any other event is an Event.
      parameters:
        - name: after
          in: query
          description: The id of the last event received. The header Last-Event-ID overrides it.
          schema: {type: integer, minimum: 0, maximum: 4294967295, default: 0}
        - name: only
          in: query
          schema: {type: string, enum: [status]}
      responses:
        "200":
          description: OK
          content: {text/event-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/feed:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_feed
      tags: [results]
      summary: Get the newest targets as an Atom feed
      description: Feed readers may use HTTP Basic authentication, with a token as the password.
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
      responses:
        "200":
          description: OK
          content: {application/atom+xml: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/export:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: export_session
      tags: [results]
      summary: Download the results
      parameters:
        - name: format
          in: query
          schema:
            type: string
            enum: [csv, jsonl, ris, bibtex, graphml, graph, report, warc, warc.gz, markdown, methods, prisma, prisma.svg]
            default: csv
        - name: nodes
          in: query
          schema: {type: string, enum: [fetched, frontier, all], default: fetched}
        - {$ref: "#/components/parameters/LabelFilter"}
        - {$ref: "#/components/parameters/SinceRun"}
      responses:
        "200":
          description: A file in the requested format
          content: {"*/*": {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/review:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_review_queue
      x-mcp: {}
      tags: [screening]
      summary: List the records that wait for a reviewer, best first
      parameters:
        - {$ref: "#/components/parameters/QueueLimit"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ReviewQueue"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/labels:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_decisions
      tags: [screening]
      summary: List the reviewers' decisions, newest first
      parameters:
        - name: before
          in: query
          description: The `next` of the previous page.
          schema: {type: integer, minimum: 0, maximum: 4294967295, default: 4294967295}
        - {$ref: "#/components/parameters/Limit"}
        - name: latest
          in: query
          description: Lists only the newest decision of each record.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/DecisionPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: add_decision
      x-mcp: {}
      tags: [screening]
      summary: Give, correct or withdraw a reviewer's label
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/DecisionRequest"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/labels/bulk:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    post:
      operationId: add_decisions
      tags: [screening]
      summary: Record many decisions in one commit
      description: >-
        If a node is unknown or an `expected_label` differs, no decision is recorded.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/DecisionBatch"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/conflicts:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_conflicts
      tags: [screening]
      summary: List the records that reviewers disagree on or marked "maybe", with their agreement
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ConflictPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/duplicates:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: list_duplicates
      tags: [screening]
      summary: List the merged records and the possible duplicates
      parameters:
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/DuplicateState"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/DuplicatePage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: decide_duplicate
      tags: [screening]
      summary: Merge two records, or separate them
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/DuplicateDecision"}}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{session}/spot-check:
    parameters:
      - {$ref: "#/components/parameters/Session"}
    get:
      operationId: get_spot_check
      tags: [screening]
      summary: Get a random sample of the judge's targets, and the precision so far
      parameters:
        - name: include_rejected
          in: query
          description: Also sample the nodes that the judge rejected, and estimate its recall. The default for `llm`.
          schema: {type: boolean}
        - {$ref: "#/components/parameters/QueueLimit"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SpotCheck"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/reviewers:
    get:
      operationId: list_reviewers
      tags: [screening]
      summary: List the reviewers
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ReviewerList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: add_reviewer
      tags: [screening]
      summary: Invite a reviewer
      description: >-
        Their token may read and screen, and change nothing else. It cannot be shown again.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ReviewerRequest"}}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/ReviewerToken"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/reviewers/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revoke_reviewer
      tags: [screening]
      summary: Revoke a reviewer's token, and keep their decisions
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/reviewers/{id}/rotate:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: rotate_reviewer_token
      tags: [screening]
      summary: Give a reviewer a new token
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ReviewerToken"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/imports:
    post:
      operationId: read_reference_file
      tags: [files]
      summary: Read the records of a reference file
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ImportResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/strategies:
    get:
      operationId: list_strategies
      tags: [sessions]
      summary: List the strategies
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/StrategyList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/graphs:
    get:
      operationId: list_graphs
      tags: [files]
      summary: List the uploaded graphs
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/GraphList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: upload_graph
      tags: [files]
      summary: Upload a graph
      description: >-
        A body that is neither a form nor a JSON object is the edge list or another graph file. An ambiguous table is
        refused with the parameters that settle it.
      parameters:
        - {$ref: "#/components/parameters/GraphName"}
        - {$ref: "#/components/parameters/GraphFormat"}
        - {$ref: "#/components/parameters/GraphHeader"}
        - {$ref: "#/components/parameters/SourceColumn"}
        - {$ref: "#/components/parameters/TargetColumn"}
        - {$ref: "#/components/parameters/IdColumn"}
        - {$ref: "#/components/parameters/TitleColumn"}
        - {$ref: "#/components/parameters/ClassColumn"}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/GraphUpload"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/GraphUpload"}}
          application/octet-stream: {}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/graphs/preview:
    post:
      operationId: preview_graph
      tags: [files]
      summary: Read a graph without storing it
      parameters:
        - {$ref: "#/components/parameters/GraphName"}
        - {$ref: "#/components/parameters/GraphFormat"}
        - {$ref: "#/components/parameters/GraphHeader"}
        - {$ref: "#/components/parameters/SourceColumn"}
        - {$ref: "#/components/parameters/TargetColumn"}
        - {$ref: "#/components/parameters/IdColumn"}
        - {$ref: "#/components/parameters/TitleColumn"}
        - {$ref: "#/components/parameters/ClassColumn"}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/GraphUpload"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/GraphUpload"}}
          application/octet-stream: {}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/GraphPreview"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/graphs/{graph}:
    parameters:
      - {$ref: "#/components/parameters/Graph"}
    get:
      operationId: get_graph
      tags: [files]
      summary: Get a graph with the values of its columns
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_graph
      tags: [files]
      summary: Delete a graph that no session uses
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sources:
    get:
      operationId: list_sources
      x-mcp:
        hint: Each has a `name` for `source`, and says which `ids` it takes as seeds.
        omit: [options, secrets, page_sizes, origin, needs_contact]
      tags: [sources]
      summary: List the sources
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SourceList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: add_source
      tags: [sources]
      summary: Add a definition
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/DefinitionRequest"}}
          text/plain: {}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/judges/trial:
    post:
      operationId: try_judge
      tags: [screening]
      summary: Try a language model's criteria on up to ten records, or only estimate its tokens
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TrialRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Trial"}}}
        default: {$ref: "#/components/responses/Problem"}

  /api/v1/sources/search:
    post:
      operationId: search_source
      x-mcp:
        hint: The ids of the results can be a session's seeds. A search may cost credits.
      tags: [sources]
      summary: Search a source for seeds
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SearchRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SearchResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sources/resolve:
    post:
      operationId: resolve_seeds
      tags: [sources]
      summary: Look up seeds in a source
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ResolveRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ResolveResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sources/test:
    post:
      operationId: test_source
      tags: [sources]
      summary: Fetch one node, and show each request
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SourceTestRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/SourceTestResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sources/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: get_source
      tags: [sources]
      summary: Get a source with its definition
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_source
      tags: [sources]
      summary: Delete a posted definition
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/methods:
    get:
      operationId: list_methods
      tags: [analyses]
      summary: List the analysis methods and their options
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/MethodList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses:
    get:
      operationId: list_analyses
      tags: [analyses]
      summary: List the analyses
      parameters:
        - {$ref: "#/components/parameters/SessionFilter"}
        - {$ref: "#/components/parameters/GraphFilter"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/AnalysisList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_analysis
      tags: [analyses]
      summary: Start an analysis
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/AnalysisRequest"}}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Analysis"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/{id}:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    get:
      operationId: get_analysis
      tags: [analyses]
      summary: Get an analysis with its result
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Analysis"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_analysis
      tags: [analyses]
      summary: Delete an analysis
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/{id}/cancel:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    post:
      operationId: cancel_analysis
      tags: [analyses]
      summary: Cancel an analysis
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Analysis"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/{id}/csv:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    get:
      operationId: export_analysis
      tags: [analyses]
      summary: Download all rows of the result
      responses:
        "200":
          description: OK
          content: {text/csv: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/{id}/rows:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    get:
      operationId: list_analysis_rows
      tags: [analyses]
      summary: List the rows of the result
      parameters:
        - {$ref: "#/components/parameters/After"}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - {$ref: "#/components/parameters/LabelFilter"}
        - name: group
          in: query
          schema: {type: integer, minimum: 0, maximum: 4294967294}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/AnalysisRowPage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/analyses/{id}/lookup:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    post:
      operationId: look_up_analysis_nodes
      tags: [analyses]
      summary: Get the groups and scores of some nodes
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/AnalysisLookupRequest"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/AnalysisLookupResult"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/comparisons:
    get:
      operationId: list_comparisons
      tags: [analyses]
      summary: List the comparisons
      parameters:
        - {$ref: "#/components/parameters/SessionFilter"}
        - {$ref: "#/components/parameters/GraphFilter"}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/ComparisonList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: create_comparison
      tags: [analyses]
      summary: Start a comparison of strategies
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ComparisonRequest"}}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/comparisons/{id}:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    get:
      operationId: get_comparison
      tags: [analyses]
      summary: Get a comparison with its result
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: delete_comparison
      tags: [analyses]
      summary: Delete a comparison
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/comparisons/{id}/cancel:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    post:
      operationId: cancel_comparison
      tags: [analyses]
      summary: Cancel a comparison
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/comparisons/{id}/csv:
    parameters:
      - {$ref: "#/components/parameters/Job"}
    get:
      operationId: export_comparison
      tags: [analyses]
      summary: Download a table of the result
      parameters:
        - name: table
          in: query
          schema: {type: string, enum: [curves, samples, steps], default: curves}
      responses:
        "200":
          description: OK
          content: {text/csv: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workers:
    get:
      operationId: list_workers
      tags: [daemon]
      summary: List the remote workers
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkerList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/whoami:
    get:
      operationId: get_access
      tags: [daemon]
      summary: Get the token's access level and the daemon's version
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Access"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/settings:
    get:
      operationId: get_settings
      tags: [daemon]
      summary: Get the contact address and the names of the secrets
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: update_settings
      tags: [daemon]
      summary: Set the contact address or secrets
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/SettingsChange"}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tickets:
    post:
      operationId: create_ticket
      tags: [daemon]
      summary: Create a URL that downloads one path without the token, for one minute
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TicketRequest"}}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens/{access}:
    parameters:
      - {$ref: "#/components/parameters/Access"}
    get:
      operationId: get_token
      tags: [daemon]
      summary: Get a token
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens/{access}/rotate:
    parameters:
      - {$ref: "#/components/parameters/Access"}
    post:
      operationId: rotate_token
      tags: [daemon]
      summary: Replace a token
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/backup:
    get:
      operationId: download_backup
      tags: [daemon]
      summary: Download a copy of the database
      responses:
        "200":
          description: OK
          content: {application/vnd.sqlite3: {}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/openapi.json:
    get:
      operationId: get_openapi_document
      tags: [daemon]
      summary: Get this document
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Problem"}
  /mcp:
    post:
      operationId: send_mcp_message
      tags: [daemon]
      summary: Send a message of the Model Context Protocol
      description: Streamable HTTP without sessions. Each operation with `x-mcp` is a tool.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/McpRequest"}}
      responses:
        "200":
          description: A JSON-RPC response
          content: {application/json: {schema: {type: object}}}
        "202": {description: A notification was accepted}
        "4XX":
          description: An error
          content:
            application/json: {schema: {type: object}}
            application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: get_metrics
      tags: [daemon]
      summary: Get metrics for Prometheus
      responses:
        "200":
          description: OK
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: get_health
      tags: [daemon]
      summary: Check that the daemon responds
      security: []
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Problem"}
  /:
    get:
      operationId: get_dashboard
      tags: [daemon]
      summary: Get the dashboard
      security: []
      responses:
        "200":
          description: OK
          content: {text/html: {}}
        default: {$ref: "#/components/responses/Problem"}
  /{file}:
    parameters:
      - {name: file, in: path, required: true, schema: {type: string}}
    get:
      operationId: get_dashboard_file
      tags: [daemon]
      summary: Get a file of the dashboard
      security: []
      responses:
        "200":
          description: OK
          content: {"*/*": {}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token:
      description: The content of the file `token` or `read-token` in the daemon's state directory.
      type: http
      scheme: bearer

  parameters:
    Session: {name: session, in: path, required: true, schema: {type: string}}
    Graph: {name: graph, in: path, required: true, schema: {type: string}}
    Job: {name: id, in: path, required: true, schema: {type: string}}
    Access: {name: access, in: path, required: true, schema: {type: string, enum: [full, read]}}
    After:
      name: after
      in: query
      description: The `next` of the previous page.
      schema: {type: integer, minimum: 0, maximum: 4294967295, default: 0}
    Limit:
      name: limit
      in: query
      description: A page has at most 1,000 items.
      schema: {type: integer, minimum: 1, default: 100}
    QueueLimit:
      name: limit
      in: query
      description: At most 1,000 nodes are returned.
      schema: {type: integer, minimum: 1, default: 20}
    LabelFilter: {name: label, in: query, schema: {type: string, enum: [target, other, none]}}
    GraphName: {name: name, in: query, schema: {type: string, maxLength: 500}}
    GraphFormat:
      name: format
      in: query
      description: By default the format is detected.
      schema: {type: string, enum: [edge-list, adjacency-list, matrix, graphml, gexf, gml, pajek]}
    GraphHeader:
      name: header
      in: query
      description: Whether the first row of the edge table is a header.
      schema: {type: string, enum: ["yes", "no"]}
    SourceColumn:
      name: source_column
      in: query
      description: A heading of the edge table, or a column number from 1.
      schema: {type: string, maxLength: 1000}
    TargetColumn:
      name: target_column
      in: query
      description: A heading of the edge table, or a column number from 1.
      schema: {type: string, maxLength: 1000}
    IdColumn:
      name: id_column
      in: query
      description: A heading of the node table, or a column number from 1.
      schema: {type: string, maxLength: 1000}
    TitleColumn:
      name: title_column
      in: query
      description: The node attribute that is copied to `title`.
      schema: {type: string, maxLength: 1000}
    ClassColumn:
      name: class_column
      in: query
      description: The node attribute that is copied to `class`.
      schema: {type: string, maxLength: 1000}
    SinceRun:
      name: since_run
      in: query
      description: Only the nodes that are new or changed in this run or a later one.
      schema: {type: integer, minimum: 1, maximum: 2147483647}
    SessionFilter: {name: session, in: query, schema: {type: string}}
    GraphFilter: {name: graph, in: query, schema: {type: string}}

  responses:
    Status:
      description: The session's status
      content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
    Problem:
      description: An error
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    # Shared values
    Id: {type: [string, integer]}
    Label: {type: [string, "null"], enum: [target, other, null]}
    Strings: {type: array, items: {type: string}}
    Interval:
      description: The lower and the upper bound.
      type: array
      prefixItems: [{type: number}, {type: number}]
      minItems: 2
      maxItems: 2
    Cursor:
      description: The `after` or `before` of the next page, or null on the last page.
      type: [integer, "null"]
    Problem:
      description: An RFC 9457 problem document.
      type: object
      additionalProperties: false
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail:
          description: The cause, with the value at fault and the allowed values.
          type: string
    Usage:
      type: object
      additionalProperties: false
      required: [requests, credits]
      properties:
        requests: {type: integer}
        credits: {type: integer}
        tokens:
          description: Present if the session uses a language model.
          type: integer

    # Session requests
    SessionRequest:
      description: Needs `seeds`, `imports` or `queries`. Seeds and queries need a source.
      type: object
      additionalProperties: false
      required: [judge]
      properties:
        name: {$ref: "#/components/schemas/SessionName"}
        source: {anyOf: [{$ref: "#/components/schemas/SourceSpec"}, {type: "null"}]}
        sources: {$ref: "#/components/schemas/SourceSpecs"}
        seeds: {type: [array, "null"], maxItems: 100000, items: {$ref: "#/components/schemas/RecordReference"}}
        imports: {type: [array, "null"], maxItems: 1000, items: {$ref: "#/components/schemas/Import"}}
        queries: {$ref: "#/components/schemas/Queries"}
        generated_queries: {$ref: "#/components/schemas/GeneratedQueries"}
        published: {$ref: "#/components/schemas/DateRange"}
        judge: {$ref: "#/components/schemas/JudgeSpec"}
        keywords: {$ref: "#/components/schemas/Keywords"}
        description: {$ref: "#/components/schemas/Description"}
        features: {$ref: "#/components/schemas/Features"}
        embeddings: {$ref: "#/components/schemas/Embeddings"}
        max_depth: {$ref: "#/components/schemas/MaxDepth"}
        expand: {$ref: "#/components/schemas/Expansion"}
        prior_labels:
          description: >-
            Records judged earlier, each with a `label`. They train the model, and are never fetched or counted as
            finds.
          type: [array, "null"]
          maxItems: 500000
          items: {$ref: "#/components/schemas/Record"}
        known_targets:
          description: Targets that are hidden from the strategy. The share of them that is found estimates the recall.
          type: [array, "null"]
          maxItems: 100000
          items: {$ref: "#/components/schemas/RecordReference"}
        strategy: {anyOf: [{$ref: "#/components/schemas/StrategySpec"}, {type: "null"}]}
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        random_seed: {type: [integer, "null"]}
        budget: {$ref: "#/components/schemas/Budget"}
        stop: {$ref: "#/components/schemas/StopRules"}
        total_targets: {$ref: "#/components/schemas/CountLimit"}
        schedule: {$ref: "#/components/schemas/Schedule"}
        exclusion_reasons: {$ref: "#/components/schemas/ExclusionReasons"}
        notify: {$ref: "#/components/schemas/Notification"}
        paused:
          description: Creates the session without starting it.
          type: [boolean, "null"]
    SessionSpec:
      description: A SessionRequest without `imports`, and with counts for `prior_labels` and `known_targets`.
      type: object
      additionalProperties: false
      required: [judge]
      properties:
        name: {$ref: "#/components/schemas/SessionName"}
        source: {anyOf: [{$ref: "#/components/schemas/SourceSpec"}, {type: "null"}]}
        sources: {$ref: "#/components/schemas/SourceSpecs"}
        seeds: {type: [array, "null"], maxItems: 100000, items: {$ref: "#/components/schemas/RecordReference"}}
        queries: {$ref: "#/components/schemas/Queries"}
        generated_queries: {$ref: "#/components/schemas/GeneratedQueries"}
        published: {$ref: "#/components/schemas/DateRange"}
        judge: {$ref: "#/components/schemas/JudgeSpec"}
        keywords: {$ref: "#/components/schemas/Keywords"}
        description: {$ref: "#/components/schemas/Description"}
        features: {$ref: "#/components/schemas/Features"}
        embeddings: {$ref: "#/components/schemas/Embeddings"}
        max_depth: {$ref: "#/components/schemas/MaxDepth"}
        expand: {$ref: "#/components/schemas/Expansion"}
        prior_labels: {type: integer}
        known_targets: {type: integer}
        strategy: {anyOf: [{$ref: "#/components/schemas/StrategySpec"}, {type: "null"}]}
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        random_seed: {type: [integer, "null"]}
        budget: {$ref: "#/components/schemas/Budget"}
        stop: {$ref: "#/components/schemas/StopRules"}
        total_targets: {$ref: "#/components/schemas/CountLimit"}
        schedule: {$ref: "#/components/schemas/Schedule"}
        exclusion_reasons: {$ref: "#/components/schemas/ExclusionReasons"}
        notify: {$ref: "#/components/schemas/Notification"}
        paused: {type: [boolean, "null"]}
    SessionChange:
      description: An absent key keeps its value, also inside `budget` and `stop`. Null removes a limit.
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/SessionName"}
        strategy: {anyOf: [{$ref: "#/components/schemas/StrategySpec"}, {type: "null"}]}
        judge: {$ref: "#/components/schemas/JudgeSpec"}
        judge_again:
          description: Whether to judge again the fetched nodes that no reviewer has labelled. Otherwise they keep their labels.
          type: [boolean, "null"]
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        max_depth: {$ref: "#/components/schemas/MaxDepth"}
        generated_queries: {$ref: "#/components/schemas/GeneratedQueries"}
        embeddings:
          description: Stops requesting and waiting for embedding vectors.
          type: "null"
        budget: {$ref: "#/components/schemas/Budget"}
        stop: {$ref: "#/components/schemas/StopRules"}
        total_targets: {$ref: "#/components/schemas/CountLimit"}
        schedule: {$ref: "#/components/schemas/Schedule"}
        exclusion_reasons: {$ref: "#/components/schemas/ExclusionReasons"}
    SeedsRequest:
      type: object
      additionalProperties: false
      required: [seeds]
      properties:
        seeds: {$ref: "#/components/schemas/Seeds"}
    StepRequest:
      type: object
      additionalProperties: false
      properties:
        node:
          description: The default is the best node of the frontier.
          type: [string, integer, "null"]
          maxLength: 4096
    SessionName: {type: [string, "null"], maxLength: 500}
    Seeds:
      type: array
      minItems: 1
      maxItems: 100000
      items: {$ref: "#/components/schemas/RecordReference"}
    SourceSpecs:
      description: Several sources, instead of `source`.
      type: [array, "null"]
      maxItems: 8
      items: {$ref: "#/components/schemas/SourceSpec"}
    Import:
      description: The records of one file. They are candidates that need no request and use no `nodes` budget.
      type: object
      additionalProperties: false
      required: [records]
      properties:
        name: {type: [string, "null"], maxLength: 500}
        records: {type: array, maxItems: 500000, items: {$ref: "#/components/schemas/Record"}}
    Queries: {type: [array, "null"], maxItems: 1000, items: {$ref: "#/components/schemas/Query"}}
    Query:
      type: object
      additionalProperties: false
      required: [query]
      properties:
        source:
          description: The type of one of the session's sources. The default is the first.
          type: [string, "null"]
          maxLength: 100
        query:
          description: The search, in the syntax of the source.
          type: string
          minLength: 1
          maxLength: 20000
        max_results:
          description: The default is 10,000.
          $ref: "#/components/schemas/CountLimit"
    GeneratedQueries:
      description: Lets Spoor search with the words that it has learned. The default is false.
      type: [boolean, "null"]
    DateRange:
      description: The first and the last day of publication. Null is no limit.
      type: [object, "null"]
      additionalProperties: false
      properties:
        from: {$ref: "#/components/schemas/Date"}
        to: {$ref: "#/components/schemas/Date"}
    Date: {type: [string, "null"], pattern: "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$"}
    Keywords:
      description: Words or phrases that targets are likely to contain.
      type: [array, "null"]
      maxItems: 1000
      items: {type: string, minLength: 1, maxLength: 200}
    ExclusionReasons:
      description: The reasons that a reviewer can give with the label `other`.
      type: [array, "null"]
      maxItems: 9
      items: {type: string, minLength: 1, maxLength: 100}
    Description:
      description: A paragraph about the targets.
      type: [string, "null"]
      maxLength: 100000
    Features:
      description: The attributes that the model may read, besides the text.
      type: [array, "null"]
      maxItems: 32
      items: {type: string, minLength: 1, maxLength: 200}
    MaxDepth:
      description: The maximum number of links between a seed and a fetched node.
      type: [integer, "null"]
      minimum: 0
      maximum: 50000000
    Expansion:
      description: The nodes whose links are followed. The default depends on the source.
      type: [string, "null"]
      enum: [all, targets, null]
    Concurrency:
      description: The number of fetches in flight. The default is 1, and 16 for websites.
      type: [integer, "null"]
      minimum: 1
      maximum: 1024
    CountLimit: {type: [integer, "null"], minimum: 1, maximum: 1000000000000}
    Budget:
      description: Limits that are never exceeded. Null is no limit. The default is 1,000 nodes.
      type: [object, "null"]
      additionalProperties: false
      properties:
        nodes: {$ref: "#/components/schemas/CountLimit"}
        requests: {$ref: "#/components/schemas/CountLimit"}
        credits: {type: [integer, "null"], minimum: 0, maximum: 1000000000000}
        tokens: {type: [integer, "null"], minimum: 0, maximum: 1000000000000}
    StopRules:
      type: [object, "null"]
      additionalProperties: false
      properties:
        targets: {$ref: "#/components/schemas/CountLimit"}
        misses_in_a_row: {$ref: "#/components/schemas/CountLimit"}
        recall:
          description: Ends the session when the hypergeometric test supports this recall of the pool.
          type: [number, "null"]
          minimum: 0.01
          maximum: 1
    Schedule:
      description: Refreshes a finished session at this interval.
      type: [object, "null"]
      additionalProperties: false
      required: [every_hours]
      properties:
        every_hours: {type: number, minimum: 0.0001, maximum: 87600}
    Notification:
      description: >-
        POSTs the Status to `url` when the session finishes, fails or starts to wait for a reviewer. A delivery is
        retried for 24 hours, with the same header Spoor-Notification-Id.
      type: [object, "null"]
      additionalProperties: false
      required: [url]
      properties:
        url: {$ref: "#/components/schemas/Url"}
        secret_header: {$ref: "#/components/schemas/SecretHeader"}
        secret_prefix: {$ref: "#/components/schemas/SecretPrefix"}
    SecretHeader:
      description: The header that carries the secret `webhook_HOST` of the settings.
      type: [string, "null"]
      maxLength: 200
    SecretPrefix:
      description: A word before the secret in that header, such as `Bearer`.
      type: [string, "null"]
      maxLength: 200
    RecordReference:
      anyOf:
        - {$ref: "#/components/schemas/Id"}
        - {$ref: "#/components/schemas/Record"}
    Record:
      description: A paper or another node. Every ImportRecord is a valid Record.
      type: object
      additionalProperties: false
      properties:
        id: {type: [string, integer, "null"]}
        local_id:
          description: The file's own id, where `id` is the DOI or PMID.
          type: [string, "null"]
        label: {$ref: "#/components/schemas/Label"}
        title: {type: [string, "null"]}
        text: {type: [string, "null"], maxLength: 1048576}
        abstract: {type: [string, "null"]}
        doi: {type: [string, "null"]}
        pmid: {type: [string, integer, "null"]}
        pmcid: {type: [string, "null"]}
        year: {type: [string, integer, "null"]}
        authors: {type: [array, string, "null"], items: {type: string}}
        keywords: {type: [array, string, "null"], items: {type: string}}
        venue: {type: [string, "null"]}
        volume: {type: [string, integer, "null"]}
        issue: {type: [string, integer, "null"]}
        pages: {type: [string, integer, "null"]}
        type: {type: [string, "null"]}
        url: {type: [string, "null"]}
        references:
          description: The ids or DOIs of the records that this one cites.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Id"}
        retracted: {type: [boolean, "null"]}
        note: {type: [string, "null"]}
        line: {type: [integer, "null"]}

    # Sources, judges and strategies in a request
    SourceSpec:
      description: A name from `GET /sources`, or an object with that name as its `type`.
      anyOf:
        - {type: string, maxLength: 100}
        - {$ref: "#/components/schemas/WebsiteSource"}
        - {$ref: "#/components/schemas/NodeApiSource"}
        - {$ref: "#/components/schemas/GraphSource"}
        - {$ref: "#/components/schemas/DefinitionSource"}
    WebsiteSource:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [website]}
        scope: {type: [string, "null"], enum: [host, domain, any, null]}
        content:
          description: Whether a page's text is its main content, which is the default, or its whole body.
          type: [string, "null"]
          enum: [main, body, null]
        include: {$ref: "#/components/schemas/Pattern"}
        exclude: {$ref: "#/components/schemas/Pattern"}
        max_pages_per_host: {type: [integer, "null"], minimum: 1, maximum: 2147483647}
        max_page_bytes: {type: [integer, "null"], minimum: 1, maximum: 67108864}
        sitemaps: {type: [boolean, "null"]}
        keep_replies: {type: [boolean, "null"]}
        skip_traps: {type: [boolean, "null"]}
        per_host: {$ref: "#/components/schemas/HostLimits"}
        blind: {$ref: "#/components/schemas/Blind"}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        retry_seconds: {$ref: "#/components/schemas/RetrySeconds"}
    NodeApiSource:
      type: object
      additionalProperties: false
      required: [type, url]
      properties:
        type: {type: string, enum: [node-api]}
        url: {$ref: "#/components/schemas/Url"}
        per_host: {$ref: "#/components/schemas/HostLimits"}
        blind: {$ref: "#/components/schemas/Blind"}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        retry_seconds: {$ref: "#/components/schemas/RetrySeconds"}
    GraphSource:
      type: object
      additionalProperties: false
      required: [type, graph]
      properties:
        type: {type: string, enum: [graph]}
        graph: {$ref: "#/components/schemas/Id"}
        latency_ms: {type: [integer, "null"], minimum: 0, maximum: 60000}
        per_host: {$ref: "#/components/schemas/HostLimits"}
        blind: {$ref: "#/components/schemas/Blind"}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        retry_seconds: {$ref: "#/components/schemas/RetrySeconds"}
    DefinitionSource:
      description: A source that a definition describes. Its other keys are the `options` that `GET /sources` lists.
      type: object
      additionalProperties: true
      required: [type]
      properties:
        type: {type: string, maxLength: 100, not: {enum: [website, node-api, graph]}}
        per_host: {$ref: "#/components/schemas/HostLimits"}
        blind: {$ref: "#/components/schemas/Blind"}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        retry_seconds: {$ref: "#/components/schemas/RetrySeconds"}
    HostLimits:
      type: [object, "null"]
      additionalProperties: false
      properties:
        delay_ms: {type: [integer, "null"], minimum: 0, maximum: 3600000}
        concurrency: {type: [integer, "null"], minimum: 1, maximum: 1024}
    Blind:
      description: Hides the previews of unfetched nodes from the strategy.
      type: [boolean, "null"]
    Timeout: {type: [integer, "null"], minimum: 1, maximum: 600000}
    RetrySeconds:
      description: How long a failing request is retried. The default is 120 for definitions, and 30 for other sources.
      type: [integer, "null"]
      minimum: 1
      maximum: 86400
    Url: {type: string, maxLength: 4096}
    Pattern:
      description: A PCRE2 regular expression. Matching ignores case.
      type: [string, "null"]
      maxLength: 16384
    JudgeSpec:
      anyOf:
        - {type: string, enum: [field, regex, webhook, human, model]}
        - {$ref: "#/components/schemas/FieldJudge"}
        - {$ref: "#/components/schemas/RegexJudge"}
        - {$ref: "#/components/schemas/WebhookJudge"}
        - {$ref: "#/components/schemas/HumanJudge"}
        - {$ref: "#/components/schemas/ModelJudge"}
        - {$ref: "#/components/schemas/LlmJudge"}
    FieldJudge:
      type: object
      additionalProperties: false
      required: [type, field, equals]
      properties:
        type: {type: string, enum: [field]}
        field: {type: string, maxLength: 200}
        equals: {type: [string, number, boolean]}
    RegexJudge:
      description: Needs either `pattern` or `keywords`.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [regex]}
        pattern: {$ref: "#/components/schemas/Pattern"}
        keywords: {type: [array, "null"], maxItems: 200, items: {type: string, minLength: 1, maxLength: 200}}
        min_matches: {type: [integer, "null"], minimum: 1, maximum: 100000}
    WebhookJudge:
      type: object
      additionalProperties: false
      required: [type, url]
      properties:
        type: {type: string, enum: [webhook]}
        url: {$ref: "#/components/schemas/Url"}
        threshold: {type: [number, "null"], minimum: 0, maximum: 1}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        secret_header: {$ref: "#/components/schemas/SecretHeader"}
        secret_prefix: {$ref: "#/components/schemas/SecretPrefix"}
    HumanJudge:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [human]}
        reviewers_per_record: {$ref: "#/components/schemas/ReviewersPerRecord"}
    ReviewersPerRecord:
      description: >-
        The number of reviewers who must agree on a record. With more than one they are blind, and an `llm` judge is one
        of them.
      type: [integer, "null"]
      minimum: 1
      maximum: 5
    Embeddings:
      description: >-
        Adds embedding vectors from an OpenAI-compatible server to the ranking and the `model` judge. `true` takes `url`
        and `model` from the daemon's settings.
      type: [object, boolean, "null"]
      additionalProperties: false
      properties:
        url: {type: [string, "null"], maxLength: 4096}
        model: {type: [string, "null"], minLength: 1, maxLength: 200}
    LlmJudge:
      description: A language model behind an OpenAI-compatible server. `url` and `model` default to the daemon's settings.
      type: object
      additionalProperties: false
      required: [type, criteria]
      properties:
        type: {type: string, enum: [llm]}
        criteria: {type: string, minLength: 1, maxLength: 20000}
        url: {type: [string, "null"], maxLength: 4096}
        model: {type: [string, "null"], minLength: 1, maxLength: 200}
        max_text_bytes:
          description: A longer text is shortened to its most relevant passages. The default is 6,000.
          type: [integer, "null"]
          minimum: 500
          maximum: 1000000
        max_output_tokens:
          description: The limit of an answer, including any reasoning. The default is 400.
          type: [integer, "null"]
          minimum: 16
          maximum: 100000
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
        reviewers_per_record: {$ref: "#/components/schemas/ReviewersPerRecord"}
    Judgment:
      description: A language model's answer.
      type: object
      additionalProperties: false
      required: [answer, reason, probability, model, criteria_version]
      properties:
        answer: {type: string, enum: [target, other, unsure]}
        reason: {type: string}
        probability:
          description: The model's probability of `target`, if the server gives log probabilities. It is not calibrated.
          type: [number, "null"]
        model: {type: string}
        criteria_version:
          description: The first eight hexadecimal digits of the SHA-256 of the criteria.
          type: string
    TrialRequest:
      type: object
      additionalProperties: false
      required: [judge]
      properties:
        judge: {$ref: "#/components/schemas/LlmJudge"}
        records: {type: [array, "null"], maxItems: 10, items: {$ref: "#/components/schemas/Record"}}
    Trial:
      type: object
      additionalProperties: false
      required: [url, model, results, tokens, expected_tokens_per_record]
      properties:
        url: {type: string}
        model: {type: string}
        results: {type: array, items: {$ref: "#/components/schemas/TrialResult"}}
        tokens: {type: integer}
        expected_tokens_per_record:
          description: The trial's mean, or without records an estimate for an abstract.
          type: integer
    TrialResult:
      type: object
      additionalProperties: false
      required: [id, judgment, error]
      properties:
        id: {type: [string, "null"]}
        judgment: {anyOf: [{$ref: "#/components/schemas/Judgment"}, {type: "null"}]}
        error: {type: [string, "null"]}
    ModelJudge:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [model]}
        ask_share: {type: [number, "null"], minimum: 0, maximum: 1}
    StrategySpec:
      description: A name from `GET /strategies`, or an object with that name as its `type` and the strategy's options.
      type: [string, object]
      maxLength: 100
      required: [type]
      properties:
        type: {type: string, maxLength: 100}
      additionalProperties: {type: [string, number, boolean, "null"]}

    # Status
    Status:
      type: object
      additionalProperties: false
      required: [id, name, state, stop_reason, waiting, error, source, judge, strategy, concurrency, fetched, targets,
                 others, frontier, seen, to_review, failed, skipped, cut_short, withheld, duplicates, missing_seeds,
                 spent, budget, stop, recall, recall_basis, recall_counts, forecast, created, updated, last_event,
                 exhausted_budget, error_kind, sources, site, max_depth, beyond_depth, imported, possible_duplicates,
                 merge_conflicts, incomplete_lists, retrying, retry_reason]
      properties:
        id: {type: string}
        name: {type: [string, "null"]}
        state: {type: string, enum: [running, paused, waiting, finished, failed]}
        stop_reason:
          type: [string, "null"]
          enum: [budget, targets, misses_in_a_row, recall, exhausted, incomplete, null]
        exhausted_budget: {type: [string, "null"], enum: [nodes, requests, credits, tokens, null]}
        waiting: {anyOf: [{$ref: "#/components/schemas/Waiting"}, {type: "null"}]}
        error: {type: [string, "null"]}
        error_kind: {type: [string, "null"], enum: [credentials, address, judge, seeds, null]}
        source:
          description: The type of the first source.
          type: [string, "null"]
        sources: {type: array, items: {$ref: "#/components/schemas/SourceStatus"}}
        site:
          description: The host of a website session's first seed, or else of the source's `url`.
          type: [string, "null"]
        judge: {type: string}
        strategy: {type: string}
        concurrency: {type: integer}
        max_depth: {type: [integer, "null"]}
        beyond_depth:
          description: Fetched nodes whose links only `max_depth` keeps from being followed.
          type: integer
        imported:
          description: Records that came from imports, duplicates included.
          type: integer
        fetched: {type: integer}
        targets: {type: integer}
        others: {type: integer}
        frontier: {type: integer}
        seen: {type: integer}
        to_review: {type: integer}
        embeddings:
          description: Counts of distinct texts. Present if the session uses embeddings.
          type: object
          additionalProperties: false
          required: [stored, pending, failed]
          properties:
            stored: {type: integer}
            pending: {type: integer}
            failed: {type: integer}
        reviewers_per_record:
          description: Present if it is above 1, or if there are conflicts.
          type: integer
        conflicts:
          description: The records that GET /conflicts lists. Present whenever `reviewers_per_record` is.
          type: integer
        failed:
          description: Nodes that do not exist or could not be fetched.
          type: integer
        skipped: {type: integer}
        cut_short: {type: integer}
        withheld: {type: integer}
        duplicates: {type: integer}
        possible_duplicates: {type: integer}
        merge_conflicts:
          description: Merged records whose parts have different decisions.
          type: integer
        incomplete_lists:
          description: Lists of links that failed or that a budget interrupted. A resume requests them again.
          type: integer
        retrying:
          description: Requests that wait for their next attempt.
          type: integer
        retry_reason:
          description: The latest failure of a request that is being retried.
          type: [string, "null"]
        missing_seeds:
          description: The first 100 seeds that failed or were skipped.
          type: array
          items: {$ref: "#/components/schemas/MissingSeed"}
        spent: {$ref: "#/components/schemas/Usage"}
        budget: {$ref: "#/components/schemas/BudgetStatus"}
        stop: {$ref: "#/components/schemas/StopRulesStatus"}
        recall: {type: [number, "null"]}
        recall_basis: {$ref: "#/components/schemas/RecallBasis"}
        recall_counts: {anyOf: [{$ref: "#/components/schemas/RecallCounts"}, {type: "null"}]}
        forecast: {anyOf: [{$ref: "#/components/schemas/Forecast"}, {type: "null"}]}
        stopping: {anyOf: [{$ref: "#/components/schemas/Stopping"}, {type: "null"}]}
        run:
          description: The present run, from 1. `budget`, `stop.targets` and `spent` apply to it alone.
          type: integer
        run_summary:
          description: Null in the first run.
          anyOf: [{$ref: "#/components/schemas/RunSummary"}, {type: "null"}]
        schedule: {$ref: "#/components/schemas/Schedule"}
        next_run: {type: [string, "null"], format: date-time}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        last_event: {type: integer}
    SessionList:
      type: object
      additionalProperties: false
      required: [sessions]
      properties:
        sessions: {type: array, items: {$ref: "#/components/schemas/Status"}}
    Waiting:
      type: object
      additionalProperties: false
      required: [for, reason, until]
      properties:
        for: {type: string, enum: [quota, source, person, step, storage, workers]}
        reason: {type: [string, "null"]}
        until: {type: [string, "null"], format: date-time}
    SourceStatus:
      type: object
      additionalProperties: false
      required: [type, spent, waiting]
      properties:
        type: {type: string}
        spent: {$ref: "#/components/schemas/Usage"}
        waiting: {anyOf: [{$ref: "#/components/schemas/Waiting"}, {type: "null"}]}
    MissingSeed:
      type: object
      additionalProperties: false
      required: [id, reason]
      properties:
        id: {type: string}
        reason: {type: string}
    BudgetStatus:
      type: object
      additionalProperties: false
      required: [nodes, requests, credits]
      properties:
        nodes: {type: [integer, "null"]}
        requests: {type: [integer, "null"]}
        credits: {type: [integer, "null"]}
        tokens: {type: [integer, "null"]}
    StopRulesStatus:
      type: object
      additionalProperties: false
      required: [targets, misses_in_a_row]
      properties:
        targets: {type: [integer, "null"]}
        misses_in_a_row: {type: [integer, "null"]}
        recall: {type: [number, "null"]}
    RecallBasis: {type: [string, "null"], enum: [total_targets, graph, known_targets, null]}
    RecallCounts:
      type: object
      additionalProperties: false
      required: [found, of, interval]
      properties:
        found: {type: integer}
        of: {type: integer}
        interval:
          description: The 95% Wilson interval, if the basis is `known_targets`.
          anyOf: [{$ref: "#/components/schemas/Interval"}, {type: "null"}]
    Forecast:
      type: object
      additionalProperties: false
      required: [next_100, interval, on_frontier]
      properties:
        next_100:
          description: The expected number of targets in the next 100 fetches.
          type: number
        interval:
          description: The 80% interval of `next_100`.
          $ref: "#/components/schemas/Interval"
        on_frontier:
          description: The expected number of targets on the present frontier.
          type: number
    Stopping:
      description: Evidence on whether screening can stop. It covers the pool of known records, and nothing outside it.
      type: object
      additionalProperties: false
      required: [recall_target, pool_size, p_value, estimated_recall, interval, recommended, screened, found,
                 sample_size]
      properties:
        recall_target: {type: number}
        pool_size: {type: integer}
        screened:
          description: The labelled records of the pool.
          type: integer
        found:
          description: The targets among them.
          type: integer
        sample_size:
          description: The latest decisions that the test may use, which are those since the pool last grew.
          type: integer
        p_value:
          description: The hypergeometric test of the hypothesis that the recall is below `recall_target`.
          type: [number, "null"]
        estimated_recall: {type: [number, "null"]}
        interval:
          description: The 90% interval of `estimated_recall`.
          anyOf: [{$ref: "#/components/schemas/Interval"}, {type: "null"}]
        recommended:
          description: Whether Spoor's own estimate advises stopping.
          type: boolean
    RunSummary:
      type: object
      additionalProperties: false
      required: [run, started, fetched, targets, checked, changed, gone, unchecked, spent]
      properties:
        run: {type: integer}
        started: {type: [string, "null"], format: date-time}
        fetched:
          description: The new records.
          type: integer
        targets:
          description: The targets among them.
          type: integer
        checked: {type: integer}
        changed: {type: integer}
        gone: {type: integer}
        unchecked: {type: integer}
        spent: {$ref: "#/components/schemas/Usage"}
    RunList:
      type: object
      additionalProperties: false
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/RunSummary"}}

    # Results
    NodeState: {type: string, enum: [fetched, frontier, seen, prior, dropped]}
    Attributes: {type: [object, "null"], additionalProperties: true}
    NodeFields:
      description: The keys that Node and NodeDetail share.
      type: object
      required: [id, state, step, label, labelled_by, score, title, text, attrs, decision, match_score]
      properties:
        id: {type: string}
        state: {$ref: "#/components/schemas/NodeState"}
        step: {type: [integer, "null"]}
        label: {$ref: "#/components/schemas/Label"}
        labelled_by: {type: [string, "null"], enum: [judge, person, null]}
        score: {type: [number, "null"]}
        decision: {anyOf: [{$ref: "#/components/schemas/NodeDecision"}, {type: "null"}]}
        decisions:
          description: Each named reviewer's decision. A blind reviewer sees them once they have decided.
          type: array
          items: {$ref: "#/components/schemas/ReviewerDecision"}
        match_score:
          description: The judge's score.
          type: [number, "null"]
        title: {type: [string, "null"]}
        text: {type: [string, "null"]}
        excerpt:
          description: The part of the text that matches the query parameter `q`.
          type: [string, "null"]
        change:
          description: Present with the query parameter `since_run`.
          type: string
          enum: [new, changed, gone]
        attrs: {$ref: "#/components/schemas/Attributes"}
        reason:
          description: A language model's reason for its label.
          type: string
        judgment: {$ref: "#/components/schemas/Judgment"}
        reasons: {$ref: "#/components/schemas/Strings"}
        chance:
          description: The probability that the node is a target, if the strategy's scores are calibrated.
          type: [number, "null"]
    Node:
      allOf: [{$ref: "#/components/schemas/NodeFields"}]
      unevaluatedProperties: false
    NodeDetail:
      type: object
      allOf: [{$ref: "#/components/schemas/NodeFields"}]
      unevaluatedProperties: false
      required: [path, degree, origins]
      properties:
        path: {type: array, items: {$ref: "#/components/schemas/NodeHeading"}}
        degree: {type: integer}
        origins: {type: array, items: {$ref: "#/components/schemas/Origin"}}
    NodeHeading:
      type: object
      additionalProperties: false
      required: [id, title, label, retracted]
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        label: {$ref: "#/components/schemas/Label"}
        retracted: {type: boolean}
    NodeDecision:
      description: The latest decision. With a reviewer's token, it is their own.
      type: object
      additionalProperties: false
      required: [label, note, at]
      properties:
        label: {$ref: "#/components/schemas/DecisionLabel"}
        reason: {type: [string, "null"]}
        note: {type: [string, "null"]}
        at: {type: [string, "null"], format: date-time}
    OriginKind: {type: string, enum: [file, query, generated_query, seeds, links, source]}
    Origin:
      description: A file, a query or a source's links that brought a record.
      type: object
      additionalProperties: false
      required: [kind, name]
      properties:
        kind: {$ref: "#/components/schemas/OriginKind"}
        name: {type: [string, "null"]}
    Yield:
      type: object
      additionalProperties: false
      required: [origins]
      properties:
        origins: {type: array, items: {$ref: "#/components/schemas/OriginYield"}}
    OriginYield:
      type: object
      additionalProperties: false
      required: [kind, name, source, at, hits, records, unique, screened, targets, state]
      properties:
        kind: {$ref: "#/components/schemas/OriginKind"}
        name: {type: [string, "null"]}
        source: {type: [string, "null"]}
        at: {type: [string, "null"], format: date-time}
        hits:
          description: The number of results that the source reported for a query.
          type: [integer, "null"]
        records: {type: integer}
        unique:
          description: Records that no other origin brought.
          type: integer
        screened: {type: integer}
        targets: {type: integer}
        state: {type: string, enum: [running, complete, incomplete]}
    Seed:
      type: object
      additionalProperties: false
      required: [input, id, title, state, reason, label]
      properties:
        input:
          description: The seed as it was given.
          type: [string, "null"]
        id: {type: [string, "null"]}
        title: {type: [string, "null"]}
        state: {type: string, enum: [pending, fetched, missing, failed, skipped]}
        reason: {type: [string, "null"]}
        label: {$ref: "#/components/schemas/Label"}
    SeedPage:
      type: object
      additionalProperties: false
      required: [seeds, next]
      properties:
        seeds: {type: array, items: {$ref: "#/components/schemas/Seed"}}
        next: {$ref: "#/components/schemas/Cursor"}
    NodeList:
      type: object
      additionalProperties: false
      required: [nodes]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    NodePage:
      type: object
      additionalProperties: false
      required: [nodes, next]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        next: {$ref: "#/components/schemas/Cursor"}
    StepResult:
      type: object
      additionalProperties: false
      required: [step, node, label, text, attrs, neighbors]
      properties:
        step: {type: [integer, "null"]}
        node: {type: string}
        label: {$ref: "#/components/schemas/Label"}
        text: {type: [string, "null"]}
        attrs: {$ref: "#/components/schemas/Attributes"}
        neighbors: {type: array, items: {$ref: "#/components/schemas/Neighbor"}}
    Neighbor:
      type: object
      additionalProperties: false
      required: [id, text, state]
      properties:
        id: {type: string}
        text: {type: [string, "null"]}
        state: {$ref: "#/components/schemas/NodeState"}
    Step:
      type: object
      additionalProperties: false
      required: [step, node, label, score]
      properties:
        step: {type: integer}
        node: {type: string}
        label: {$ref: "#/components/schemas/Label"}
        score: {type: [number, "null"]}
    StepPage:
      type: object
      additionalProperties: false
      required: [steps, next]
      properties:
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        next: {$ref: "#/components/schemas/Cursor"}
    Model:
      type: object
      additionalProperties: false
      required: [strategy, words, evidence, forecast]
      properties:
        strategy: {type: string}
        words: {type: array, items: {$ref: "#/components/schemas/WordWeight"}}
        evidence: {type: array, items: {$ref: "#/components/schemas/FeatureWeight"}}
        forecast: {anyOf: [{$ref: "#/components/schemas/Forecast"}, {type: "null"}]}
        walk: {$ref: "#/components/schemas/WalkEstimates"}
    WalkEstimates:
      description: What a random walk has measured. Other strategies omit it.
      type: object
      additionalProperties: false
      required: [moves, jumps, mean_degree, target_share, visits]
      properties:
        moves: {type: integer}
        jumps: {type: integer}
        mean_degree: {type: [number, "null"]}
        target_share: {type: [number, "null"]}
        visits:
          description: The number of visits to the node of each step.
          type: array
          items: {type: number}
    WordWeight:
      type: object
      additionalProperties: false
      required: [word, weight]
      properties:
        word: {type: string}
        weight: {type: number}
    FeatureWeight:
      type: object
      additionalProperties: false
      required: [name, weight]
      properties:
        name: {type: string}
        weight: {type: number}
    RecallCurve:
      type: object
      additionalProperties: false
      required: [points, recall_basis]
      properties:
        points: {type: array, items: {$ref: "#/components/schemas/RecallPoint"}}
        recall_basis: {$ref: "#/components/schemas/RecallBasis"}
        screening:
          description: About 1,000 points in the order of the decisions, with labels from files first.
          type: array
          items: {$ref: "#/components/schemas/ScreeningPoint"}
    RecallPoint:
      type: object
      additionalProperties: false
      required: [fetched, targets, recall]
      properties:
        fetched: {type: integer}
        targets: {type: integer}
        recall: {type: [number, "null"]}
    ScreeningPoint:
      type: object
      additionalProperties: false
      required: [screened, targets]
      properties:
        screened: {type: integer}
        targets: {type: integer}
    FailureKind: {type: string, enum: [missing, failed, skipped, cut_short, withheld]}
    Failure:
      type: object
      additionalProperties: false
      required: [id, kind, reason]
      properties:
        id: {type: string}
        kind: {$ref: "#/components/schemas/FailureKind"}
        reason: {type: string}
    FailurePage:
      type: object
      additionalProperties: false
      required: [failures, next]
      properties:
        failures: {type: array, items: {$ref: "#/components/schemas/Failure"}}
        next: {$ref: "#/components/schemas/Cursor"}
    Network:
      type: object
      additionalProperties: false
      required: [nodes, edges, complete]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/NetworkNode"}}
        edges:
          description: Pairs of indexes into `nodes`.
          type: array
          items: {type: array, prefixItems: [{type: integer}, {type: integer}], minItems: 2, maxItems: 2}
        complete: {type: boolean}
    NetworkNode:
      type: object
      additionalProperties: false
      required: [id, title, kind, retracted]
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        kind: {type: string, enum: [target, other, unlabelled, frontier]}
        retracted: {type: boolean}
    UrlList:
      type: object
      additionalProperties: false
      required: [urls]
      properties:
        urls: {$ref: "#/components/schemas/Strings"}
    Event:
      type: object
      additionalProperties: false
      required: [id, kind, node, step, label, author, detail, at]
      properties:
        id: {type: integer}
        kind: {type: string, enum: [fetch, label, fail, merge]}
        node: {type: string}
        step: {type: [integer, "null"]}
        label: {$ref: "#/components/schemas/DecisionLabel"}
        author: {type: [string, "null"]}
        detail: {type: [string, "null"]}
        at: {type: string, format: date-time}
    StrategyList:
      type: object
      additionalProperties: false
      required: [strategies]
      properties:
        strategies: {type: array, items: {$ref: "#/components/schemas/StrategySummary"}}
    StrategySummary:
      type: object
      additionalProperties: false
      required: [name, summary]
      properties:
        name: {type: string}
        summary: {type: string}

    # Screening
    DecisionLabel:
      description: Null withdraws the reviewer's label.
      type: [string, "null"]
      enum: [target, other, maybe, skip, null]
    DecisionRequest:
      type: object
      additionalProperties: false
      required: [node, label]
      properties:
        node: {$ref: "#/components/schemas/Id"}
        label: {$ref: "#/components/schemas/DecisionLabel"}
        reason:
          description: One of the session's `exclusion_reasons`.
          type: [string, "null"]
          maxLength: 100
        expected_label:
          description: If this key is present and the record's decision differs from it, the answer is 409.
          $ref: "#/components/schemas/DecisionLabel"
        note:
          description: Without this key the record keeps its note. An empty string deletes the note.
          type: [string, "null"]
          maxLength: 10000
    DecisionBatch:
      type: object
      additionalProperties: false
      required: [labels]
      properties:
        labels: {type: array, minItems: 1, maxItems: 10000, items: {$ref: "#/components/schemas/DecisionRequest"}}
    Decision:
      type: object
      additionalProperties: false
      required: [event, node, title, label, note, at, retracted, reason]
      properties:
        event: {type: [integer, "null"]}
        node: {type: string}
        title: {type: [string, "null"]}
        retracted: {type: boolean}
        label: {$ref: "#/components/schemas/DecisionLabel"}
        reason: {type: [string, "null"]}
        note: {type: [string, "null"]}
        at: {type: string, format: date-time}
    DecisionPage:
      type: object
      additionalProperties: false
      required: [labels, next]
      properties:
        labels: {type: array, items: {$ref: "#/components/schemas/Decision"}}
        next: {$ref: "#/components/schemas/Cursor"}
    ReviewQueue:
      type: object
      additionalProperties: false
      required: [nodes, skipped]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        skipped: {type: integer}
    ReviewerRequest:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, minLength: 1, maxLength: 100}
    Reviewer:
      type: object
      additionalProperties: false
      required: [id, name, active]
      properties:
        id: {type: string}
        name: {type: string}
        active:
          description: False once the token is revoked.
          type: boolean
    ReviewerList:
      type: object
      additionalProperties: false
      required: [reviewers]
      properties:
        reviewers: {type: array, items: {$ref: "#/components/schemas/Reviewer"}}
    ReviewerToken:
      type: object
      additionalProperties: false
      required: [id, name, token]
      properties:
        id: {type: string}
        name: {type: string}
        token: {type: string}
    ReviewerDecision:
      type: object
      additionalProperties: false
      required: [reviewer, label, reason, note]
      properties:
        reviewer:
          description: A reviewer's name, "owner" for the full token, or "judge" for a language model.
          type: string
        label: {type: string, enum: [target, other, maybe]}
        reason: {type: [string, "null"]}
        note: {type: [string, "null"]}
    Conflict:
      type: object
      additionalProperties: false
      required: [node, title, text, attrs, decisions]
      properties:
        node: {type: string}
        title: {type: [string, "null"]}
        text: {type: [string, "null"]}
        attrs: {$ref: "#/components/schemas/Attributes"}
        decisions: {type: array, items: {$ref: "#/components/schemas/ReviewerDecision"}}
    Agreement:
      description: How two reviewers' independent decisions agree on the records that both have decided.
      type: object
      additionalProperties: false
      required: [reviewers, records, agreed, kappa]
      properties:
        reviewers: {$ref: "#/components/schemas/Strings"}
        records: {type: integer}
        agreed: {type: integer}
        kappa:
          description: Cohen's kappa. Null if both always made the same single choice.
          type: [number, "null"]
    ConflictPage:
      type: object
      additionalProperties: false
      required: [conflicts, next, agreement]
      properties:
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}}
        next: {$ref: "#/components/schemas/Cursor"}
        agreement: {type: array, items: {$ref: "#/components/schemas/Agreement"}}
    Flow:
      description: Each record is in one column. Files and queries take precedence over seeds, and those over links.
      type: object
      additionalProperties: false
      required: [databases, seeds, citations, previously_included]
      properties:
        databases: {$ref: "#/components/schemas/FlowColumn"}
        seeds: {$ref: "#/components/schemas/FlowColumn"}
        citations: {$ref: "#/components/schemas/FlowColumn"}
        previously_included:
          description: The targets of the runs before `since_run`.
          type: integer
    FlowColumn:
      description: >-
        `identified` is the sum of the other counts, except `included_by_judge`, which is a part of `included`.
      type: object
      additionalProperties: false
      required: [identified, duplicates, already_screened, unavailable, excluded_by_judge, unread, undecided, excluded,
                 included, included_by_judge, origins, reasons]
      properties:
        identified: {type: integer}
        duplicates: {type: integer}
        already_screened:
          description: Records that match a prior label, or that a run before `since_run` fetched.
          type: integer
        unavailable:
          description: Records that are missing, failed or were skipped by a rule.
          type: integer
        excluded_by_judge: {type: integer}
        unread: {type: integer}
        undecided:
          description: Records that wait for another reviewer, or for the resolution of a conflict.
          type: integer
        excluded: {type: integer}
        included: {type: integer}
        included_by_judge: {type: integer}
        origins:
          description: The records that each file and query identified.
          type: array
          items: {$ref: "#/components/schemas/NamedCount"}
        reasons:
          description: The excluded records by their reason, if they have one.
          type: array
          items: {$ref: "#/components/schemas/NamedCount"}
    NamedCount:
      type: object
      additionalProperties: false
      required: [name, count]
      properties:
        name: {type: string}
        count: {type: integer}
    DuplicateState: {type: string, enum: [merged, possible]}
    DuplicatePage:
      type: object
      additionalProperties: false
      required: [clusters, next]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/DuplicateCluster"}}
        next: {$ref: "#/components/schemas/Cursor"}
    DuplicateCluster:
      type: object
      additionalProperties: false
      required: [node, state, conflict, records]
      properties:
        node: {type: string}
        state: {$ref: "#/components/schemas/DuplicateState"}
        conflict:
          description: Whether the records have different decisions.
          type: boolean
        records: {type: array, items: {$ref: "#/components/schemas/DuplicateRecord"}}
    DuplicateRecord:
      type: object
      additionalProperties: false
      required: [id, title, text, attrs, label, origin]
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        text: {type: [string, "null"]}
        attrs: {$ref: "#/components/schemas/Attributes"}
        label: {$ref: "#/components/schemas/Label"}
        origin:
          description: The name of the file, query or source that brought the record.
          type: [string, "null"]
    DuplicateDecision:
      type: object
      additionalProperties: false
      required: [records, same]
      properties:
        records: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/components/schemas/Id"}}
        same: {type: boolean}
    SpotCheck:
      type: object
      additionalProperties: false
      required: [nodes, checked, correct, precision, interval]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        checked: {type: integer}
        correct: {type: integer}
        precision: {type: [number, "null"]}
        interval: {anyOf: [{$ref: "#/components/schemas/Interval"}, {type: "null"}]}
        checked_rejected:
          description: The answers on rejected nodes. This key and the following ones need `include_rejected`.
          type: integer
        missed:
          description: Those of them that are targets.
          type: integer
        recall:
          description: The estimated share of the fetched targets that the judge recognized.
          type: [number, "null"]
        recall_interval: {anyOf: [{$ref: "#/components/schemas/Interval"}, {type: "null"}]}

    # Files
    ImportResult:
      type: object
      additionalProperties: false
      required: [format, has_labels, records, problems]
      properties:
        format: {type: string}
        has_labels:
          description: Whether the file records decisions, so that a record without a label is undecided.
          type: boolean
        records: {type: array, items: {$ref: "#/components/schemas/ImportRecord"}}
        problems: {type: array, items: {$ref: "#/components/schemas/ImportProblem"}}
    ImportRecord:
      type: object
      additionalProperties: false
      required: [id, title, doi, pmid, year, authors, venue, url, text, label, line]
      properties:
        id: {type: [string, "null"]}
        local_id: {type: [string, "null"]}
        title: {type: [string, "null"]}
        doi: {type: [string, "null"]}
        pmid: {type: [string, "null"]}
        year: {type: [integer, "null"]}
        authors: {$ref: "#/components/schemas/Strings"}
        venue: {type: [string, "null"]}
        volume: {type: [string, "null"]}
        issue: {type: [string, "null"]}
        pages: {type: [string, "null"]}
        type: {type: [string, "null"]}
        url: {type: [string, "null"]}
        text: {type: [string, "null"]}
        pmcid: {type: [string, "null"]}
        abstract: {type: [string, "null"]}
        keywords: {type: [array, "null"], items: {type: string}}
        references: {type: [array, "null"], items: {type: string}}
        retracted: {type: [boolean, "null"]}
        note: {type: [string, "null"]}
        label: {$ref: "#/components/schemas/Label"}
        line: {type: [integer, "null"]}
    ImportProblem:
      type: object
      additionalProperties: false
      required: [line, reason]
      properties:
        line: {type: [integer, "null"]}
        reason: {type: string}
    GraphUpload:
      type: object
      additionalProperties: false
      required: [edges]
      properties:
        name: {type: [string, "null"], maxLength: 500}
        nodes:
          description: The content of the node table.
          type: [string, "null"]
        edges:
          description: The content of the edge list, or of another graph file.
          type: string
    Graph:
      type: object
      additionalProperties: false
      required: [id, name, nodes, edges, columns, created]
      properties:
        id: {type: string}
        name: {type: [string, "null"]}
        format: {type: string}
        options:
          description: The parameters with which the graph was uploaded.
          type: object
          additionalProperties: {type: string}
        nodes: {type: integer}
        edges: {type: integer}
        columns: {$ref: "#/components/schemas/Strings"}
        created: {type: string, format: date-time}
        values: {$ref: "#/components/schemas/ColumnValues"}
    ColumnValues:
      description: The values of each column that has at most 200. Lists of graphs omit them.
      type: object
      additionalProperties: {type: array, items: {$ref: "#/components/schemas/ValueCount"}}
    GraphPreview:
      type: object
      additionalProperties: false
      required: [format, nodes, edges, columns, values, ambiguity, edge_table, node_table]
      properties:
        format: {type: string}
        nodes: {type: integer}
        edges: {type: integer}
        columns: {$ref: "#/components/schemas/Strings"}
        values: {$ref: "#/components/schemas/ColumnValues"}
        ambiguity:
          description: Why an upload with these parameters would be refused. The counts are then for the best guess.
          type: [string, "null"]
        edge_table: {anyOf: [{$ref: "#/components/schemas/TablePreview"}, {type: "null"}]}
        node_table: {anyOf: [{$ref: "#/components/schemas/TablePreview"}, {type: "null"}]}
    TablePreview:
      description: The first five rows of a table, and the columns in use.
      type: object
      additionalProperties: false
      required: [columns, rows, has_header, source_column, target_column, id_column]
      properties:
        columns:
          description: The headings, or the numbers from 1 if there is no header.
          $ref: "#/components/schemas/Strings"
        rows: {type: array, items: {$ref: "#/components/schemas/Strings"}}
        has_header: {type: boolean}
        source_column: {type: [string, "null"]}
        target_column: {type: [string, "null"]}
        id_column: {type: [string, "null"]}
    ValueCount:
      type: object
      additionalProperties: false
      required: [value, count]
      properties:
        value: {type: string}
        count: {type: integer}
    GraphList:
      type: object
      additionalProperties: false
      required: [graphs]
      properties:
        graphs: {type: array, items: {$ref: "#/components/schemas/Graph"}}

    # Sources
    Source:
      type: object
      additionalProperties: false
      required: [name, title, kind, origin, summary, ids, example, options, expand, can_search, prices, secrets,
                 needs_contact]
      properties:
        name: {type: string}
        title: {type: string}
        kind: {type: string, enum: [papers, pages, accounts, website, graph, other]}
        origin: {type: string, enum: [built-in, shipped, operator, posted]}
        summary: {type: [string, "null"]}
        ids: {type: [string, "null"]}
        example: {type: [string, "null"]}
        options: {type: array, items: {$ref: "#/components/schemas/SourceOption"}}
        expand: {type: string, enum: [all, targets]}
        can_search: {type: boolean}
        prices:
          description: The credits for one request of each kind, such as `node`, `batch`, `list` and `search`.
          type: [object, "null"]
          additionalProperties: {type: number}
        page_sizes: {anyOf: [{$ref: "#/components/schemas/PageSizes"}, {type: "null"}]}
        secrets: {type: array, items: {$ref: "#/components/schemas/SourceSecret"}}
        needs_contact: {type: boolean}
        definition: {type: [string, "null"]}
    PageSizes:
      description: The number of records that one request returns.
      type: object
      additionalProperties: false
      required: [search, batch]
      properties:
        search: {type: [integer, "null"]}
        batch: {type: [integer, "null"]}
    SourceOption:
      type: object
      additionalProperties: false
      required: [name, title, type, default, required, advanced]
      properties:
        name: {type: string}
        title: {type: string}
        type: {type: string, enum: [choice, integer, boolean, text, url, graph]}
        default: {}
        required: {type: boolean}
        advanced: {type: boolean}
        min: {type: integer}
        max: {type: integer}
        pattern: {type: string}
        choices: {type: array, items: {$ref: "#/components/schemas/SourceOptionChoice"}}
    SourceOptionChoice:
      type: object
      additionalProperties: false
      required: [value, title]
      properties:
        value: {type: string}
        title: {type: string}
    SourceSecret:
      type: object
      additionalProperties: false
      required: [name, title, set]
      properties:
        name: {type: string}
        title: {type: string}
        set: {type: boolean}
    SourceList:
      type: object
      additionalProperties: false
      required: [sources, contact_set]
      properties:
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        contact_set: {type: boolean}
    DefinitionRequest:
      type: object
      additionalProperties: false
      required: [definition]
      properties:
        definition: {type: string, maxLength: 65536}
    Preview:
      type: object
      additionalProperties: false
      required: [id, title, text, attrs]
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        text: {type: [string, "null"]}
        attrs: {$ref: "#/components/schemas/Attributes"}
    SearchRequest:
      type: object
      additionalProperties: false
      required: [source, query]
      properties:
        source: {$ref: "#/components/schemas/SourceSpec"}
        query: {type: string, minLength: 1, maxLength: 1000}
        limit: {type: [integer, "null"], minimum: 1, maximum: 100}
    SearchResult:
      type: object
      additionalProperties: false
      required: [nodes, spent]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Preview"}}
        hit_count: {type: [integer, "null"]}
        spent: {$ref: "#/components/schemas/Usage"}
    ResolveRequest:
      type: object
      additionalProperties: false
      required: [source, seeds]
      properties:
        source: {$ref: "#/components/schemas/SourceSpec"}
        seeds: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/RecordReference"}}
        dry_run:
          description: Sends no request, and returns an `estimate` of the cost.
          type: [boolean, "null"]
    ResolveResult:
      type: object
      additionalProperties: false
      required: [seeds, spent]
      properties:
        seeds: {type: array, items: {$ref: "#/components/schemas/ResolvedSeed"}}
        spent: {$ref: "#/components/schemas/Usage"}
        estimate: {$ref: "#/components/schemas/CostEstimate"}
    ResolvedSeed:
      type: object
      additionalProperties: false
      required: [id, title, text, attrs, state, by, reason]
      properties:
        id: {type: [string, "null"]}
        title: {type: [string, "null"]}
        text: {type: [string, "null"]}
        attrs: {$ref: "#/components/schemas/Attributes"}
        state: {type: string, enum: [found, missing, invalid, skipped, failed, unchecked]}
        by: {type: [string, "null"], enum: [id, title, null]}
        reason: {type: [string, "null"]}
        pasted: {type: string}
        duplicate_of:
          description: The index of an earlier seed that is the same node.
          type: [integer, "null"]
    CostEstimate:
      type: object
      additionalProperties: false
      required: [requests, credits, most_requests, most_credits]
      properties:
        requests: {type: integer}
        credits: {type: integer}
        most_requests: {type: integer}
        most_credits: {type: integer}
    SourceTestRequest:
      description: Needs a `source`, or the `definition` of one that has not been added.
      type: object
      additionalProperties: false
      required: [id]
      properties:
        source: {anyOf: [{$ref: "#/components/schemas/SourceSpec"}, {type: "null"}]}
        id: {$ref: "#/components/schemas/Id"}
        definition: {type: [string, "null"], maxLength: 65536}
    SourceTestResult:
      type: object
      additionalProperties: false
      required: [id, problem, node, link_count, links, aliases, notes, requests, spent]
      properties:
        id: {type: [string, "null"]}
        problem: {type: [string, "null"]}
        warning: {type: [string, "null"]}
        node: {anyOf: [{$ref: "#/components/schemas/Preview"}, {type: "null"}]}
        link_count: {type: integer}
        links: {type: array, items: {$ref: "#/components/schemas/SourceTestLink"}}
        aliases: {type: array, items: {$ref: "#/components/schemas/SourceTestAlias"}}
        notes: {type: array, items: {$ref: "#/components/schemas/Failure"}}
        requests: {type: array, items: {$ref: "#/components/schemas/SourceTestExchange"}}
        spent: {$ref: "#/components/schemas/Usage"}
    SourceTestLink:
      type: object
      additionalProperties: false
      required: [id, direction, preview]
      properties:
        id: {type: string}
        direction: {type: string, enum: [out, in, both]}
        preview: {type: [string, "null"]}
    SourceTestAlias:
      type: object
      additionalProperties: false
      required: [alias, canonical]
      properties:
        alias: {type: string}
        canonical: {type: string}
    SourceTestExchange:
      type: object
      additionalProperties: false
      required: [method, url, body, secret, credits, status, bytes, ms, verdict, reason, reply]
      properties:
        method: {type: string}
        url: {type: [string, "null"]}
        body: {type: [string, "null"]}
        secret: {type: [string, "null"]}
        credits: {type: integer}
        status: {type: [integer, "null"]}
        bytes: {type: integer}
        ms: {type: integer}
        verdict: {type: string}
        reason: {type: [string, "null"]}
        reply: {type: [string, "null"]}

    # Analyses and comparisons
    MethodKind: {type: string, enum: [rank, relate, suggest, cluster, classify, summarize, sample]}
    Method:
      type: object
      additionalProperties: false
      required: [name, kind, summary, options]
      properties:
        name: {type: string}
        kind: {$ref: "#/components/schemas/MethodKind"}
        summary: {type: string}
        options: {type: array, items: {$ref: "#/components/schemas/MethodOption"}}
    MethodOption:
      type: object
      additionalProperties: false
      required: [name, type, summary, required]
      properties:
        name: {type: string}
        type: {type: string, enum: [boolean, integer, number, text, choice, node, nodes, words]}
        summary: {type: string}
        required: {type: boolean}
        default: {}
        min: {type: number}
        max: {type: number}
        choices: {$ref: "#/components/schemas/Strings"}
    MethodList:
      type: object
      additionalProperties: false
      required: [methods]
      properties:
        methods: {type: array, items: {$ref: "#/components/schemas/Method"}}
    JobFields:
      description: The keys that all analyses and comparisons have.
      type: object
      required: [id, state, progress, error, created, seconds]
      properties:
        id: {type: string}
        state: {type: string, enum: [queued, running, finished, failed, cancelled]}
        progress: {type: number}
        error: {type: [string, "null"]}
        created: {type: string, format: date-time}
        seconds: {type: [number, "null"]}
    AnalysisRequest:
      description: Needs either `session` or `graph`.
      type: object
      additionalProperties: false
      required: [method]
      properties:
        method: {type: string, maxLength: 100}
        session: {type: [string, integer, "null"]}
        graph: {type: [string, integer, "null"]}
        frontier:
          description: Includes a session's unfetched nodes. The default is true for classification only.
          type: [boolean, "null"]
        options:
          description: The method's options, as `GET /analyses/methods` lists them.
          type: [object, "null"]
          additionalProperties: true
    Analysis:
      type: object
      allOf: [{$ref: "#/components/schemas/JobFields"}]
      unevaluatedProperties: false
      required: [request]
      properties:
        request: {$ref: "#/components/schemas/AnalysisRequest"}
        result:
          description: Lists omit it.
          anyOf: [{$ref: "#/components/schemas/AnalysisResult"}, {type: "null"}]
    AnalysisList:
      type: object
      additionalProperties: false
      required: [analyses]
      properties:
        analyses: {type: array, items: {$ref: "#/components/schemas/Analysis"}}
    AnalysisResult:
      type: object
      additionalProperties: false
      required: [kind, nodes, edges, rows, columns, exact, notes, figures, summary, groups]
      properties:
        kind: {$ref: "#/components/schemas/MethodKind"}
        nodes: {type: integer}
        edges: {type: integer}
        rows: {type: integer}
        columns: {$ref: "#/components/schemas/Strings"}
        exact: {type: boolean}
        notes: {$ref: "#/components/schemas/Strings"}
        figures: {type: object, additionalProperties: {type: [number, "null"]}}
        summary: {type: array, items: {$ref: "#/components/schemas/Sentence"}}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
    Sentence:
      type: object
      additionalProperties: false
      required: [id, sentence]
      properties:
        id: {type: string}
        sentence: {type: string}
    Group:
      type: object
      additionalProperties: false
      required: [group, name, size]
      properties:
        group: {type: integer}
        name: {type: string}
        size: {type: integer}
        targets: {type: [integer, "null"]}
        words: {$ref: "#/components/schemas/Strings"}
        summary: {type: array, items: {$ref: "#/components/schemas/Sentence"}}
    AnalysisRow:
      description: The other keys are the `columns` of the result.
      type: object
      additionalProperties: true
      required: [id, title, label]
      properties:
        id: {type: string}
        title: {type: [string, "null"]}
        label: {type: [string, "null"]}
    AnalysisRowPage:
      type: object
      additionalProperties: false
      required: [rows, total, next]
      properties:
        rows: {type: array, items: {$ref: "#/components/schemas/AnalysisRow"}}
        total: {type: integer}
        next: {$ref: "#/components/schemas/Cursor"}
    AnalysisLookupRequest:
      type: object
      additionalProperties: false
      required: [ids]
      properties:
        ids: {type: array, maxItems: 10000, items: {type: string, minLength: 1, maxLength: 4096}}
    AnalysisLookupResult:
      type: object
      additionalProperties: false
      required: [groups, scores]
      properties:
        groups: {type: array, items: {type: [integer, "null"]}}
        scores: {type: array, items: {type: [number, "null"]}}
    ComparisonRequest:
      description: Needs either `session` or `graph`.
      type: object
      additionalProperties: false
      properties:
        session: {type: [string, integer, "null"]}
        graph: {type: [string, integer, "null"]}
        column: {type: [string, "null"], maxLength: 4096}
        class: {type: [string, "null"], maxLength: 4096}
        strategies:
          type: [array, "null"]
          minItems: 1
          maxItems: 32
          items: {$ref: "#/components/schemas/StrategySpec"}
        runs: {type: [integer, "null"], minimum: 1, maximum: 100}
        nodes: {type: [integer, "null"], minimum: 1, maximum: 4294967295}
        seeds: {type: [array, "null"], maxItems: 10000, items: {type: string, minLength: 1, maxLength: 4096}}
        blind: {$ref: "#/components/schemas/Blind"}
        features: {$ref: "#/components/schemas/Features"}
        random_seed: {type: [integer, "null"], minimum: 0, maximum: 4503599627370496}
        centrality: {type: [boolean, "null"]}
    Comparison:
      type: object
      allOf: [{$ref: "#/components/schemas/JobFields"}]
      unevaluatedProperties: false
      required: [request]
      properties:
        request: {$ref: "#/components/schemas/ComparisonRequest"}
        result:
          description: Lists omit it.
          anyOf: [{$ref: "#/components/schemas/ComparisonResult"}, {type: "null"}]
    ComparisonList:
      type: object
      additionalProperties: false
      required: [comparisons]
      properties:
        comparisons: {type: array, items: {$ref: "#/components/schemas/Comparison"}}
    ComparisonResult:
      type: object
      additionalProperties: false
      required: [nodes, targets, mean_degree, runs, seeds, exact, notes, fetched, strategies]
      properties:
        nodes: {type: integer}
        targets: {type: integer}
        mean_degree: {type: number}
        runs: {type: integer}
        seeds: {type: array, items: {$ref: "#/components/schemas/Strings"}}
        exact: {type: boolean}
        notes: {$ref: "#/components/schemas/Strings"}
        fetched:
          description: The fetch counts at which the recall curves are sampled.
          type: array
          items: {type: integer}
        strategies: {type: array, items: {$ref: "#/components/schemas/StrategyResult"}}
    StrategyResult:
      type: object
      additionalProperties: false
      required: [name, recall, samples]
      properties:
        name: {type: string}
        recall: {$ref: "#/components/schemas/BandSeries"}
        samples: {type: array, items: {$ref: "#/components/schemas/SampleMetrics"}}
    SampleMetrics:
      type: object
      additionalProperties: false
      required: [share, nodes, recall, betweenness, closeness, target_betweenness, target_closeness, mean_degree,
                 degree_distance]
      properties:
        share: {type: number}
        nodes: {type: integer}
        recall: {$ref: "#/components/schemas/Band"}
        betweenness: {anyOf: [{$ref: "#/components/schemas/Band"}, {type: "null"}]}
        closeness: {anyOf: [{$ref: "#/components/schemas/Band"}, {type: "null"}]}
        target_betweenness: {anyOf: [{$ref: "#/components/schemas/Band"}, {type: "null"}]}
        target_closeness: {anyOf: [{$ref: "#/components/schemas/Band"}, {type: "null"}]}
        mean_degree: {$ref: "#/components/schemas/Band"}
        degree_distance: {$ref: "#/components/schemas/Band"}
    Band:
      description: The mean over the runs with its 95% interval. One run has no interval.
      type: object
      additionalProperties: false
      required: [mean, low, high]
      properties:
        mean: {type: [number, "null"]}
        low: {type: [number, "null"]}
        high: {type: [number, "null"]}
    BandSeries:
      type: object
      additionalProperties: false
      required: [mean, low, high]
      properties:
        mean: {type: array, items: {type: number}}
        low: {type: array, items: {type: [number, "null"]}}
        high: {type: array, items: {type: [number, "null"]}}

    # The daemon
    WorkerList:
      type: object
      additionalProperties: false
      required: [enabled, connected, problem, lost_jobs, workers]
      properties:
        enabled: {type: boolean}
        connected: {type: boolean}
        problem: {type: [string, "null"]}
        lost_jobs: {type: integer}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
    Worker:
      type: object
      additionalProperties: false
      required: [id, host, version, state, connections, jobs, in_flight, rate]
      properties:
        id: {type: string}
        host: {type: string}
        version: {type: string}
        state: {type: string, enum: [joining, ready, leaving, refused]}
        connections: {type: integer}
        jobs: {type: integer}
        in_flight: {type: integer}
        rate: {type: number}
    Access:
      type: object
      additionalProperties: false
      required: [access, version]
      properties:
        access: {type: string, enum: [full, read, reviewer]}
        reviewer: {$ref: "#/components/schemas/Reviewer"}
        version: {type: string}
    Settings:
      type: object
      additionalProperties: false
      required: [contact, secrets]
      properties:
        contact: {type: [string, "null"]}
        llm:
          description: The default language model. Absent if none is set.
          type: object
          additionalProperties: false
          required: [url, model, has_key]
          properties:
            url: {type: string}
            model: {type: [string, "null"]}
            embedding_model: {type: string}
            has_key: {type: boolean}
        secrets:
          description: The names of the secrets. Their values are never returned.
          $ref: "#/components/schemas/Strings"
    SettingsChange:
      type: object
      additionalProperties: false
      writeOnly: true
      properties:
        contact: {type: [string, "null"], maxLength: 200}
        llm:
          description: Replaces the default language model; null removes it. An absent `key` keeps that server's key.
          type: [object, "null"]
          additionalProperties: false
          required: [url]
          properties:
            url: {$ref: "#/components/schemas/Url"}
            model: {type: [string, "null"], minLength: 1, maxLength: 200}
            embedding_model:
              description: If this is absent and `url` is unchanged, the present one is kept.
              type: [string, "null"]
              minLength: 1
              maxLength: 200
            key: {type: [string, "null"], maxLength: 4096}
        secrets:
          description: Values by name. Null deletes a secret.
          type: object
          additionalProperties: {type: [string, "null"], maxLength: 4096}
    TicketRequest:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        path:
          description: A path under /api/v1/, with its query.
          type: string
          maxLength: 4096
    Ticket:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string}
    Token:
      type: object
      additionalProperties: false
      required: [token]
      properties:
        token: {type: string}
    McpRequest:
      description: A JSON-RPC request, or a notification if it has no `id`.
      type: object
      additionalProperties: true
      required: [jsonrpc, method]
      properties:
        jsonrpc: {type: string, enum: ["2.0"]}
        id: {$ref: "#/components/schemas/Id"}
        method: {type: string}
        params: {type: object, additionalProperties: true}
    Health:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
