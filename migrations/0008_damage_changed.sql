-- When a new review last changed what approving the plan covers, as another workspace's new use
-- does. Null if none has since the upload, or since this migration.
ALTER TABLE plans ADD damage_changed_at timestamptz;
