-- A digest of what the last import said of a photo, so that the next can tell a correction from a repeat.
CREATE TABLE imported (
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    what TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (photo_id, what)
) WITHOUT ROWID;

-- Not even a digest of a patient's details follows a photo to another patient.
CREATE TRIGGER imported_details_stay AFTER UPDATE OF patient_id ON photos
WHEN old.patient_id != new.patient_id BEGIN
    DELETE FROM imported WHERE photo_id = new.id AND (what = 'visit' OR what LIKE 'column %');
END;
