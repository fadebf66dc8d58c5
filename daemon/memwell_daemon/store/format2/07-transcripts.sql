-- Format 1 took no exchanges from transcripts, and no checkpoints from imported ones, so each is
-- read once more. The turns that are stored already, or were erased, are known by their ids.
UPDATE transcripts SET signature = '', turns = 0, last_turn = '';
