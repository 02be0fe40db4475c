-- How TongueMap chose a side. A side with no row here was named by a table or by format 1, and is fixed.
CREATE TABLE dealings (
    split TEXT NOT NULL,
    patient_id INTEGER NOT NULL,
    diagnosis TEXT,  -- the patient's, when they were dealt
    fixed INTEGER NOT NULL DEFAULT 0,  -- a model or a score depends on it
    PRIMARY KEY (patient_id, split),
    FOREIGN KEY (patient_id, split) REFERENCES sides (patient_id, split) ON DELETE CASCADE
);

-- Whether the photo was already excluded when an answer for it was first shown.
ALTER TABLE shown ADD COLUMN was_excluded INTEGER NOT NULL DEFAULT 0;
UPDATE shown SET was_excluded = 1 WHERE photo_id IN (SELECT id FROM photos WHERE excluded IS NOT NULL);

-- A region model also learns from photos that have no revision, so `truth_id` may now be NULL.
ALTER TABLE lessons RENAME TO old_lessons;
CREATE TABLE lessons (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    patient_id INTEGER NOT NULL,  -- as it stood then, like the rest
    truth_id INTEGER,  -- a revision or a diagnosis, by the model's kind. NULL: unpainted, and diagnosed normal.
    fold INTEGER NOT NULL,
    validation INTEGER NOT NULL,
    cropped INTEGER NOT NULL DEFAULT 0,  -- since then
    PRIMARY KEY (model_id, photo_id)
);
INSERT INTO lessons SELECT * FROM old_lessons;
DROP TABLE old_lessons;
CREATE INDEX lessons_by_photo ON lessons (photo_id);
