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
