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
