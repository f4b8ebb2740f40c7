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
