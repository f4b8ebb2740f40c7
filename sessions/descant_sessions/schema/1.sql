create table settings (
    name text primary key,
    value text not null -- JSON
);

create table corpora (
    id integer primary key autoincrement,
    name text not null unique
);

create table corpus_melodies (
    id integer primary key,
    corpus integer not null references corpora (id) on delete cascade,
    name text not null,
    heading text not null, -- JSON: key, metres and tempo
    notes blob not null, -- packed as in packing.py
    source text not null default '', -- the file that it came from
    unique (corpus, name)
);

create table melodies (
    id integer primary key autoincrement,
    name text not null unique,
    stem text not null, -- the name asked for; later melodies that ask for it are numbered
    number integer not null,
    heading text not null,
    notes blob not null,
    origin text not null, -- JSON: the model, base, settings and seed that made it
    parent integer references melodies (id) on delete set null,
    starred integer not null default 0
);

create index melodies_by_parent on melodies (parent);

create index melodies_by_stem on melodies (stem, number);
create table models (
    id integer primary key autoincrement,
    name text not null unique,
    corpus text not null,
    system text not null, -- JSON: viewpoints and settings
    weights blob, -- the network of a learned system, as an .npz of plain arrays
    bits_per_note real -- cross-validated, once asked for
);

-- A model keeps its own copy of its corpus, so it outlives any change to the original.
create table model_melodies (
    id integer primary key,
    model integer not null references models (id) on delete cascade,
    name text not null,
    heading text not null,
    notes blob not null
);

create index model_melodies_by_model on model_melodies (model);
create table studies (
    id integer primary key autoincrement,
    uid text not null unique, -- the same in every session that holds this study
    name text not null unique,
    kind text not null check (kind in ('study', 'round', 'copy', 'synthetic')),
    protocol text not null, -- JSON
    norms text not null, -- JSON: the corpus's mean pitch and range when the study was made
    origin text not null -- JSON: the corpus, settings and seed that made it
);

create table stimuli (
    id integer primary key,
    study integer not null references studies (id) on delete cascade,
    name text not null, -- the blind name
    heading text not null,
    notes blob not null,
    source text not null,
    system text not null,
    base text not null,
    practice integer not null,
    unique (study, name)
);

create table sittings (
    id integer primary key autoincrement,
    uid text not null,
    study integer not null references studies (id) on delete cascade,
    judge text not null,
    order_group text not null,
    trials text not null, -- JSON: blind names in the order heard, practice first
    scales text not null, -- JSON: in the order asked
    questionnaire text, -- JSON, once it is answered
    unique (study, uid),
    unique (study, judge)
);

create table answers (
    sitting integer not null references sittings (id) on delete cascade,
    trial integer not null, -- an index into the sitting's trials
    question text not null, -- a scale, 'recognised' or 'comment'
    value not null,
    seconds real not null, -- since the melody first began to play
    replays integer not null,
    given real not null, -- Unix time
    primary key (sitting, trial, question)
) without rowid;

create table quick_ratings (
    id integer primary key autoincrement,
    name text not null,
    heading text not null,
    notes blob not null unique,
    rating integer not null,
    comment text not null
);

-- The studio's undo history. The current sketch is the latest that is not undone.
create table sketches (
    id integer primary key autoincrement,
    undone integer not null default 0,
    action text not null, -- what made it, in words
    variant integer references melodies (id) on delete set null,
    wishes text not null, -- JSON: the model, seed and settings
    chain text, -- JSON: where the chain began and how far it has got
    name text not null,
    heading text not null,
    notes blob not null
);

create index sketches_by_undone on sketches (undone, id);

create index sketches_by_variant on sketches (variant);
create table voice_marks (
    score text not null, -- a hash of the score's notes, so marks follow a file that is moved
    part integer not null, -- from 0
    onset integer not null, -- in ticks
    melody integer not null, -- 0 takes back a label that came with the file
    primary key (score, part, onset)
) without rowid;
