"""Models that say where on a photo the mucosa is abnormal."""
