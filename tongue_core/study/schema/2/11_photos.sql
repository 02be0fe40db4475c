ALTER TABLE photos ADD COLUMN date TEXT;  -- of the visit, as YYYY-MM-DD
ALTER TABLE photos ADD COLUMN site TEXT;  -- a part of the mouth
ALTER TABLE photos ADD COLUMN mm_per_pixel REAL;

-- The earlier file's size, and where today's photo lies in it. NULL for a crop made in format 1.
ALTER TABLE uncropped ADD COLUMN height INTEGER;
ALTER TABLE uncropped ADD COLUMN width INTEGER;
ALTER TABLE uncropped ADD COLUMN crop_top INTEGER;
ALTER TABLE uncropped ADD COLUMN crop_left INTEGER;

ALTER TABLE twins RENAME TO near_copies;
ALTER TABLE near_copies RENAME COLUMN twin_id TO earlier_id;
DROP INDEX twins_by_twin;
CREATE INDEX near_copies_by_earlier ON near_copies (earlier_id);

CREATE INDEX package_photos_by_package ON package_photos (package_uid);
-- The patient's id when the photo was sent, under which the colleague knows them.
ALTER TABLE package_photos ADD COLUMN sent_as INTEGER;
UPDATE package_photos SET sent_as = (SELECT patient_id FROM photos WHERE id = photo_id);
ALTER TABLE packages ADD COLUMN returned_at TEXT;
UPDATE packages SET returned_at = created_at
WHERE uid IN (SELECT package_uid FROM package_photos JOIN merged USING (photo_id));
