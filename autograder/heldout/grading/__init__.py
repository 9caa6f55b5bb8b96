"""From a submission to what its code did. Points are the gradebook's business."""
