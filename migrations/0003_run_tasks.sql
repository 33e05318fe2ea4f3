-- Requests from HCP Terraform. A finished one stays for a while, so that its repeat is known.
CREATE TABLE run_tasks (
    id text PRIMARY KEY,
    -- Encrypted, since it holds a token. Null once the run has its answer.
    request bytea,
    plan_id uuid,
    received_at timestamptz NOT NULL DEFAULT now(),
    -- When the run was last told that the task is still at work.
    reported_at timestamptz
);
CREATE INDEX run_tasks_by_age ON run_tasks (received_at);
