CREATE TYPE risk AS ENUM ('none', 'low', 'medium', 'high');

-- Known by name until the App sees it, and by github_id from then on.
CREATE TABLE repositories (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    github_id bigint UNIQUE,
    installation_id bigint,
    private boolean NOT NULL DEFAULT true,
    default_branch text,
    -- The policy file as last read from the default branch, or why it could not be read.
    policy bytea,
    policy_error text,
    policy_read_at timestamptz,
    -- GitHub's rate limit holds this repository's jobs until then.
    paused_until timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX repositories_by_name ON repositories (lower(name));

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories,
    hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    revoked_at timestamptz
);

-- What GitHub said at synced_at. Without an App, uploads make the row and move its head.
CREATE TABLE pull_requests (
    repository_id bigint NOT NULL REFERENCES repositories,
    number bigint NOT NULL,
    head_sha text NOT NULL,
    title text NOT NULL DEFAULT '',
    author text NOT NULL DEFAULT '',
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'closed', 'merged')),
    base_ref text NOT NULL DEFAULT '',
    base_sha text NOT NULL DEFAULT '',
    -- Plans from before this were made against another base branch.
    retargeted_at timestamptz,
    fork boolean NOT NULL DEFAULT false,
    merged_at timestamptz,
    files text[] NOT NULL DEFAULT '{}',
    -- False when GitHub lists only some of the changed files.
    files_complete boolean NOT NULL DEFAULT true,
    -- The policy file as the head has it, if the pull request edits it. Empty when deleted.
    proposed_policy bytea,
    synced_at timestamptz,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, number)
);
CREATE INDEX pull_requests_by_head ON pull_requests (repository_id, head_sha);

-- Each commit that has been a pull request's head.
CREATE TABLE pushes (
    repository_id bigint NOT NULL REFERENCES repositories,
    number bigint NOT NULL,
    sha text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, number, sha)
);

CREATE TABLE pushers (
    repository_id bigint NOT NULL REFERENCES repositories,
    number bigint NOT NULL,
    github_user_id bigint NOT NULL,
    PRIMARY KEY (repository_id, number, github_user_id)
);

-- When each file last changed on a branch that pull requests aim at.
CREATE TABLE branch_changes (
    repository_id bigint NOT NULL REFERENCES repositories,
    branch text NOT NULL,
    paths text[] NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX branch_changes_by_branch ON branch_changes (repository_id, branch, changed_at);

CREATE TABLE merge_groups (
    repository_id bigint NOT NULL REFERENCES repositories,
    sha text NOT NULL,
    parent_sha text NOT NULL,
    number bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, sha)
);

-- How far a commit's workflow runs have come. A commit without a row has them still going.
CREATE TABLE commit_runs (
    repository_id bigint NOT NULL REFERENCES repositories,
    sha text NOT NULL,
    state text NOT NULL CHECK (state IN ('going', 'ended', 'broken')),
    synced_at timestamptz NOT NULL,
    PRIMARY KEY (repository_id, sha)
);

-- Workflow runs whose artifacts have been read, with what was wrong with them.
CREATE TABLE fetched_runs (
    repository_id bigint NOT NULL REFERENCES repositories,
    sha text NOT NULL,
    run_id bigint NOT NULL,
    attempt bigint NOT NULL,
    fault text,
    PRIMARY KEY (repository_id, sha, run_id, attempt)
);

-- Workspaces that a pipeline said it would plan for a commit.
CREATE TABLE declared_workspaces (
    repository_id bigint NOT NULL REFERENCES repositories,
    sha text NOT NULL,
    workspace text NOT NULL,
    PRIMARY KEY (repository_id, sha, workspace)
);

-- Ids are UUIDv7, so they sort by arrival. The rows that belong to a plan have no foreign key,
-- because checking one for each of 50,000 changes would double the time of an upload.
CREATE TABLE plans (
    id uuid PRIMARY KEY,
    repository_id bigint NOT NULL,
    sha text NOT NULL,
    -- The uploader's word. The plan counts for it only while sha is its head.
    pull_request bigint,
    workspace text NOT NULL,
    -- The root module's folder in the repository.
    directory text,
    origin text NOT NULL CHECK (origin IN ('token', 'oidc', 'artifact', 'hcp')),
    -- A plan sent to the gate never counts for a check.
    gate boolean NOT NULL,
    workflow text,
    run_id bigint,
    run_attempt bigint,
    run_url text,
    -- What GitHub says of a pull request's run: its base branch, or else when it first began.
    run_base text,
    run_created_at timestamptz,
    -- Of the columns above and the redacted plan: a repeat has the same one.
    digest bytea NOT NULL,
    status text NOT NULL,
    risk risk NOT NULL,
    counts jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The latest repeat.
    received_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (repository_id, digest)
);
CREATE INDEX plans_by_commit ON plans (repository_id, sha);
CREATE INDEX plans_by_repository ON plans (repository_id, id);
CREATE INDEX plans_by_workspace ON plans (repository_id, workspace, id);

-- Both are JSON under zstd.
CREATE TABLE plan_documents (
    plan_id uuid PRIMARY KEY,
    format_version integer NOT NULL,
    plan bytea NOT NULL,
    review bytea NOT NULL
);
ALTER TABLE plan_documents ALTER plan SET STORAGE EXTERNAL, ALTER review SET STORAGE EXTERNAL;

-- A plan's causes, then its findings, then its being partial: whatever has an id.
CREATE TABLE items (
    plan_id uuid NOT NULL,
    position integer NOT NULL,
    repository_id bigint NOT NULL,
    id text NOT NULL,
    class text NOT NULL CHECK (class IN ('cause', 'finding', 'partial')),
    -- A cause's kind or a finding's rule.
    kind text NOT NULL,
    risk risk NOT NULL,
    title text NOT NULL,
    -- A cause's first root or a finding's address.
    address text NOT NULL,
    members integer NOT NULL,
    PRIMARY KEY (plan_id, position)
);
CREATE INDEX items_by_repository ON items (repository_id, plan_id);

-- Every resource that a plan changes, reads, moves or imports, then its outputs that change.
CREATE TABLE changes (
    plan_id uuid NOT NULL,
    position integer NOT NULL,
    repository_id bigint NOT NULL,
    address text COLLATE "C" NOT NULL,
    resource_type text NOT NULL,
    action text NOT NULL,
    cause_id text,
    PRIMARY KEY (plan_id, position)
);
-- An index entry has a size limit and an address has none.
CREATE INDEX changes_by_address ON changes (repository_id, left(address, 400), plan_id);

-- The changes with their values, in runs of consecutive positions: a JSON array under zstd.
CREATE TABLE change_batches (
    plan_id uuid NOT NULL,
    first_position integer NOT NULL,
    changes bytea NOT NULL,
    PRIMARY KEY (plan_id, first_position)
);
ALTER TABLE change_batches ALTER changes SET STORAGE EXTERNAL;

-- Approvals and rejections, one row for each workspace that the item had reached.
CREATE TABLE approvals (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories,
    -- Null for a plan outside a pull request; the row then holds for its sha alone.
    pull_request bigint,
    sha text NOT NULL,
    -- Empty for an item that concerns the whole pull request.
    workspace text NOT NULL,
    item_id text NOT NULL,
    rejected boolean NOT NULL,
    actor text NOT NULL,
    github_user_id bigint,
    by_admin boolean NOT NULL,
    reason text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    applied_at timestamptz
);
CREATE INDEX approvals_by_pull_request ON approvals (repository_id, pull_request);
CREATE INDEX approvals_by_item ON approvals (repository_id, item_id);

CREATE TABLE waivers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories,
    pull_request bigint NOT NULL,
    sha text NOT NULL,
    workspace text NOT NULL,
    actor text NOT NULL,
    github_user_id bigint,
    by_admin boolean NOT NULL,
    reason text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE INDEX waivers_by_commit ON waivers (repository_id, sha);

-- Comment commands that were carried out or refused, so that none runs twice.
CREATE TABLE commands (
    comment_id bigint PRIMARY KEY,
    repository_id bigint NOT NULL REFERENCES repositories,
    pull_request bigint NOT NULL,
    revoked text[] NOT NULL,
    notice text
);
CREATE INDEX commands_by_pull_request ON commands (repository_id, pull_request, comment_id);

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    repository_id bigint REFERENCES repositories,
    pull_request bigint,
    sha text,
    actor text NOT NULL,
    github_user_id bigint,
    action text NOT NULL,
    subject text NOT NULL,
    workspaces text[] NOT NULL,
    reason text NOT NULL
);
CREATE INDEX audit_log_by_repository ON audit_log (repository_id, id);

CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only';
END
$$;
CREATE TRIGGER audit_log_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change();

-- Rows with equal `job` (JSON text) are done together, by one run.
CREATE TABLE jobs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job text NOT NULL,
    -- Jobs of one lane run one at a time.
    lane text,
    repository_id bigint,
    run_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    last_error text,
    -- Set when it is no longer tried.
    failed_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE deliveries (
    guid text PRIMARY KEY,
    received_at timestamptz NOT NULL DEFAULT now()
);

-- The App made by the manifest flow, encrypted under a key that is kept elsewhere.
CREATE TABLE github_app (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    credentials bytea NOT NULL
);

-- When the periodic job last ended well.
CREATE TABLE last_sweep (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    at timestamptz NOT NULL
);
