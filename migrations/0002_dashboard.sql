-- One-time links and sessions are kept by the hash of their secret.
CREATE TABLE sign_in_links (
    hash bytea PRIMARY KEY,
    -- Null for the operator.
    reviewer text,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sessions (
    hash bytea PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('operator', 'reviewer', 'github')),
    name text NOT NULL,
    github_user_id bigint,
    -- The user's GitHub token, encrypted under the session's secret, which only the browser has.
    sealed_token bytea,
    -- GitHub's ids of repositories, each with the user's role there at checked_at.
    roles jsonb NOT NULL DEFAULT '{}',
    checked_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

-- Where the server last said that it is reached, for commands that print links to it.
CREATE TABLE server (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    public_url text NOT NULL
);

-- People without GitHub, and where they may read and approve. A null repository is every one.
CREATE TABLE reviewers (
    name text NOT NULL,
    repository_id bigint REFERENCES repositories
);
CREATE UNIQUE INDEX reviewers_by_name ON reviewers (name, coalesce(repository_id, 0));

-- The pull requests that GitHub names for a commit that came to the gate.
CREATE TABLE gate_commits (
    repository_id bigint NOT NULL REFERENCES repositories,
    sha text NOT NULL,
    number bigint NOT NULL,
    PRIMARY KEY (repository_id, sha, number)
);

-- When the gate first opened for the plan as last sent, and when an approval first opened it.
ALTER TABLE plans ADD passed_at timestamptz;
ALTER TABLE approvals ADD used_at timestamptz;
CREATE INDEX approvals_unapplied ON approvals (repository_id, workspace)
    WHERE applied_at IS NULL AND revoked_at IS NULL;
CREATE INDEX plans_by_receipt ON plans (repository_id, workspace, received_at);
CREATE INDEX lone_plans ON plans (repository_id, workspace, received_at) WHERE pull_request IS NULL;
CREATE INDEX plans_by_day ON plans (repository_id, created_at) INCLUDE (risk);

-- What waits for approval: a pull request, or the latest plan of a workspace outside any.
-- This and `resources` are derived, by working off `backlog`.
CREATE TABLE inbox (
    repository_id bigint NOT NULL,
    pull_request bigint,
    -- Empty for a pull request.
    workspace text NOT NULL,
    plan_id uuid REFERENCES plans ON DELETE CASCADE,
    sha text NOT NULL,
    risk risk NOT NULL,
    headline text NOT NULL,
    titles text[] NOT NULL,
    unlisted integer NOT NULL,
    kinds text[] NOT NULL,
    workspaces text[] NOT NULL,
    -- In lower case, a line each.
    addresses text NOT NULL,
    since timestamptz NOT NULL
);
CREATE UNIQUE INDEX inbox_by_subject ON inbox (repository_id, coalesce(pull_request, 0), workspace);
CREATE INDEX inbox_by_risk ON inbox (risk, since);
CREATE INDEX inbox_by_plan ON inbox (plan_id) WHERE plan_id IS NOT NULL;

-- Each address that a plan has changed, once.
CREATE TABLE resources (
    repository_id bigint NOT NULL,
    address text COLLATE "C" NOT NULL,
    lowered text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(address)) STORED
);
CREATE UNIQUE INDEX resources_by_address ON resources (repository_id, md5(address));

CREATE TABLE backlog (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id bigint NOT NULL,
    pull_request bigint,
    workspace text,
    plan_id uuid
);

CREATE FUNCTION note_in_backlog() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'plans' THEN
        INSERT INTO backlog (repository_id, pull_request, workspace, plan_id)
        SELECT NEW.repository_id, NEW.pull_request, NEW.workspace, NEW.id
        UNION ALL SELECT NEW.repository_id, number, NULL, NULL FROM pull_requests
        WHERE NEW.pull_request IS NULL AND repository_id = NEW.repository_id AND head_sha = NEW.sha;
    WHEN 'approvals' THEN
        INSERT INTO backlog (repository_id, pull_request, workspace)
        VALUES (NEW.repository_id, NEW.pull_request, NEW.workspace);
    WHEN 'pull_requests' THEN
        INSERT INTO backlog (repository_id, pull_request) VALUES (NEW.repository_id, NEW.number);
    WHEN 'repositories' THEN
        INSERT INTO backlog (repository_id, pull_request, workspace)
        SELECT NEW.id, number, NULL FROM pull_requests WHERE repository_id = NEW.id AND state = 'open'
        UNION SELECT NEW.id, NULL, workspace FROM inbox WHERE repository_id = NEW.id AND workspace <> '';
    END CASE;
    RETURN NULL;
END
$$;
CREATE TRIGGER backlog AFTER INSERT OR UPDATE ON plans
    FOR EACH ROW EXECUTE FUNCTION note_in_backlog();
CREATE TRIGGER backlog AFTER INSERT OR UPDATE OF revoked_at, applied_at ON approvals
    FOR EACH ROW EXECUTE FUNCTION note_in_backlog();
CREATE TRIGGER backlog AFTER INSERT OR UPDATE ON pull_requests
    FOR EACH ROW EXECUTE FUNCTION note_in_backlog();
CREATE TRIGGER backlog AFTER UPDATE OF policy ON repositories
    FOR EACH ROW WHEN (OLD.policy IS DISTINCT FROM NEW.policy) EXECUTE FUNCTION note_in_backlog();
