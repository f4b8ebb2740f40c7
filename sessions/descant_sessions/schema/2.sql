-- Format 2, as changes to format 1. `migrations.py` then fills the new columns.

-- A melody's other parts, kept once for all the rows that share them.
create table accompaniments (
    id text primary key, -- a hash of the content
    content text not null -- JSON
);

-- A melody is `name`, `timeline`, `header` and `notes`, as in packing.py.
alter table corpus_melodies rename column heading to timeline;
alter table corpus_melodies add column header text not null default '{}';
alter table melodies rename column heading to timeline;
alter table melodies add column header text not null default '{}';
alter table model_melodies rename column heading to timeline;
alter table model_melodies add column header text not null default '{}';
alter table sketches rename column heading to timeline;
alter table sketches add column header text not null default '{}';
alter table stimuli rename column heading to timeline;
alter table stimuli add column header text not null default '{}';

alter table corpus_melodies add column accompaniment text references accompaniments (id);
create index corpus_melodies_by_accompaniment on corpus_melodies (accompaniment);
alter table melodies add column accompaniment text references accompaniments (id);
create index melodies_by_accompaniment on melodies (accompaniment);
alter table sketches add column accompaniment text references accompaniments (id);
create index sketches_by_accompaniment on sketches (accompaniment);

-- Deleting from this view deletes an accompaniment if nothing uses it.
create view unused_accompaniments as select id from accompaniments a
    where not exists (select 1 from corpus_melodies where accompaniment = a.id)
    and not exists (select 1 from melodies where accompaniment = a.id)
    and not exists (select 1 from sketches where accompaniment = a.id);
create trigger unused_accompaniment_deleted instead of delete on unused_accompaniments
    begin delete from accompaniments where id = old.id; end;
create trigger corpus_melodies_deleted after delete on corpus_melodies
    begin delete from unused_accompaniments where id = old.accompaniment; end;
create trigger melodies_deleted after delete on melodies
    begin delete from unused_accompaniments where id = old.accompaniment; end;
create trigger sketches_deleted after delete on sketches
    begin delete from unused_accompaniments where id = old.accompaniment; end;
create trigger corpus_melodies_replaced after update of accompaniment on corpus_melodies
    begin delete from unused_accompaniments where id = old.accompaniment; end;

-- A revision counts changes, so that what was worked out from a row is known to be stale.
alter table corpora add column revision integer not null default 0;
alter table corpus_melodies add column length integer not null default 0;
update corpus_melodies set length = length(notes) / 18;

-- `corpus_name` stands for a corpus that is built in, or has been deleted.
alter table models rename column corpus to corpus_name;
alter table models add column corpus integer references corpora (id) on delete set null;
alter table models add column revision integer not null default 0;
-- A learned model with no weights is trained again when it is opened.
update models set weights = null, corpus = (select id from corpora where name = corpus_name);

-- `origin` keeps the names as they were, for when these rows are gone.
alter table melodies add column model integer references models (id) on delete set null;
alter table melodies add column base integer references melodies (id) on delete set null;
alter table melodies add column corpus_melody integer
    references corpus_melodies (id) on delete set null;
alter table melodies add column fingerprint blob;
-- In Unix time. Format 1 kept no dates.
alter table melodies add column created real;
create index melodies_by_base on melodies (base);
create index melodies_by_corpus_melody on melodies (corpus_melody);
create index melodies_by_fingerprint on melodies (fingerprint);
update melodies set
    model = (select id from models where name = json_extract(melodies.origin, '$.model')),
    base = (select id from melodies b where b.name = json_extract(melodies.origin, '$.base')
        and b.id < melodies.id),
    corpus_melody = (
        select m.id from (select coalesce(json_extract(melodies.origin, '$.base'),
            json_extract(melodies.origin, '$.source')) as address)
        cross join corpora c on c.name = substr(address, 1, instr(address, '/') - 1)
        cross join corpus_melodies m
            on m.corpus = c.id and m.name = substr(address, instr(address, '/') + 1))
    where json_valid(origin);

alter table sketches rename column wishes to settings;
alter table sketches add column seed integer;
alter table sketches add column model integer references models (id) on delete set null;
alter table sketches add column built_in_model text;
update sketches set
    seed = json_extract(settings, '$.seed'),
    model = (select id from models where name = json_extract(settings, '$.model')),
    built_in_model = iif(json_extract(settings, '$.model') in ('A', 'B', 'C', 'D', 'E'),
        json_extract(settings, '$.model'), null),
    settings = json_extract(settings, '$.settings')
    where json_valid(settings);

alter table quick_ratings rename to old_quick_ratings;
create table quick_ratings (
    id integer primary key autoincrement,
    fingerprint blob unique, -- a rating is of the notes, under any name
    name text not null,
    timeline text not null,
    header text not null default '{}',
    notes blob not null,
    rating integer not null,
    comment text not null
);
insert into quick_ratings (id, name, timeline, notes, rating, comment)
    select id, name, heading, notes, rating, comment from old_quick_ratings;
drop table old_quick_ratings;
