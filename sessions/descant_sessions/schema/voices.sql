create table voice_marks (
    score text not null, -- a hash of the score's notes, so marks follow a file that is moved
    part integer not null, -- from 0
    onset integer not null, -- in ticks
    melody integer not null, -- 0 takes back a label that came with the file
    primary key (score, part, onset)
) without rowid;
