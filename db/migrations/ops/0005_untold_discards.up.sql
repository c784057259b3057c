CREATE INDEX CONCURRENTLY dead_letters_untold ON dead_letters (id) WHERE state = 'discarded' AND NOT told;
