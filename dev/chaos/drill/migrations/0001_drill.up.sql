CREATE TABLE steps (id text PRIMARY KEY);

-- Without uniqueness, so that a second effect would show.
CREATE TABLE effects (step text NOT NULL);
