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
