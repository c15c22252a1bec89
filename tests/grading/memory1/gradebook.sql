BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	duedate DATETIME, 
	course_id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(course_id) REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('2ae67518f7714fe39ceeafd533dac83b','tiny',NULL,'default_course');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('b1815d17d7834ac3ae63b3ae1002a89a','p1-test','d4fe356818ff483b9dd8a551fe091025','GradeCell');
INSERT INTO "base_cell" VALUES('00131b7e75494417b98dcc4809081c64','p2-test','d4fe356818ff483b9dd8a551fe091025','GradeCell');
INSERT INTO "base_cell" VALUES('8af87515259f4499bb6ba3a1682ab025','p3-proof','d4fe356818ff483b9dd8a551fe091025','GradeCell');
INSERT INTO "base_cell" VALUES('c2a26b5a40e94ff89651120ee33e3b26','p1-answer','d4fe356818ff483b9dd8a551fe091025','SolutionCell');
INSERT INTO "base_cell" VALUES('450bd16ebaa34f75954b2e0a2eab7dd9','p2-answer','d4fe356818ff483b9dd8a551fe091025','SolutionCell');
INSERT INTO "base_cell" VALUES('68336d599dd24a569ce2cc0d2873a525','p3-proof','d4fe356818ff483b9dd8a551fe091025','SolutionCell');
CREATE TABLE comment (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_comment TEXT, 
	manual_comment TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "comment" VALUES('2746611b8f384513ae548288328720fe','9a9123d0d9284e048cf7204bd9e0f122','c2a26b5a40e94ff89651120ee33e3b26',NULL,NULL);
INSERT INTO "comment" VALUES('ce8910a1102246c99c0ed55b363cdf33','9a9123d0d9284e048cf7204bd9e0f122','450bd16ebaa34f75954b2e0a2eab7dd9',NULL,NULL);
INSERT INTO "comment" VALUES('b81a7da07c864e1989adae27b2f5fc37','9a9123d0d9284e048cf7204bd9e0f122','68336d599dd24a569ce2cc0d2873a525',NULL,'Say why n is even.');
INSERT INTO "comment" VALUES('02a7ab0efa9e4ef7a9b05f5351806e5a','67ed1b6b449d4dcfb8d26bf8182efc34','c2a26b5a40e94ff89651120ee33e3b26',NULL,NULL);
INSERT INTO "comment" VALUES('6ba2dd9f9f134178ae060d7d65818e20','67ed1b6b449d4dcfb8d26bf8182efc34','450bd16ebaa34f75954b2e0a2eab7dd9',NULL,NULL);
INSERT INTO "comment" VALUES('bff3e7195945416da013c60710f156fc','67ed1b6b449d4dcfb8d26bf8182efc34','68336d599dd24a569ce2cc0d2873a525',NULL,NULL);
CREATE TABLE course (
	id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (id)
);
INSERT INTO "course" VALUES('default_course');
CREATE TABLE grade (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_score FLOAT, 
	manual_score FLOAT, 
	extra_credit FLOAT, 
	needs_manual_grade BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "grade" VALUES('2dd00a892f1f489aacef3f38c7cd2256','9a9123d0d9284e048cf7204bd9e0f122','b1815d17d7834ac3ae63b3ae1002a89a',2.0,NULL,1.0,0);
INSERT INTO "grade" VALUES('afcd33f88c514923aaf7fdf1ef02b75d','9a9123d0d9284e048cf7204bd9e0f122','00131b7e75494417b98dcc4809081c64',3.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('a44f5046d81c4f9eb5ea8f89939fed77','9a9123d0d9284e048cf7204bd9e0f122','8af87515259f4499bb6ba3a1682ab025',NULL,3.5,NULL,0);
INSERT INTO "grade" VALUES('95fdd2ffa62b44dd9b62c04de0dcccc4','67ed1b6b449d4dcfb8d26bf8182efc34','b1815d17d7834ac3ae63b3ae1002a89a',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('23e34cc3d26f461796f447ca62e4cdf2','67ed1b6b449d4dcfb8d26bf8182efc34','00131b7e75494417b98dcc4809081c64',3.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('66ed04641b1f4c0e899b446e3d48c970','67ed1b6b449d4dcfb8d26bf8182efc34','8af87515259f4499bb6ba3a1682ab025',0.0,NULL,NULL,0);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('b1815d17d7834ac3ae63b3ae1002a89a',2.0,'code');
INSERT INTO "grade_cells" VALUES('00131b7e75494417b98dcc4809081c64',3.0,'code');
INSERT INTO "grade_cells" VALUES('8af87515259f4499bb6ba3a1682ab025',4.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('d4fe356818ff483b9dd8a551fe091025','tiny','2ae67518f7714fe39ceeafd533dac83b','{"display_name": "Python 3", "language": "python", "name": "python3"}');
CREATE TABLE notes_lib_runs (student TEXT PRIMARY KEY, run TEXT NOT NULL);
INSERT INTO "notes_lib_runs" VALUES('41','{"id": "41", "name": "Quill, Ada", "ids": {"id": "41", "sis": "S1"}, "file": "quillada_41_5550_tiny.ipynb", "digest": "975c05535096d96cb5505665e26187b654ba3277365c36ea1dabda1c4b0a96a6", "fingerprint": "bed1ab8842dfcd87ded2a0b5edd42910fedfc084e2f3465f421daf9b93afd27f S1", "broken_caps": [], "errors": {}, "others": ["63f92100832076b0644b3ca0697bb3fea7692376f733ab083caa719d19af302f"], "evidence": {"p1-test": "5046c05a7df34070b9b82b546dae4d362cd27233e227348cf17dde1d3b99876b", "p2-test": "985e8591336ba26b5f41ce7a2a8930937ff111b999f1948662319081dc257a2c", "p3-proof": "d8c6ad8ef35a98f0a0f7190615f0274f8587b9bc64092b3615c05cad6abfa08d"}, "unchecked": [], "set_aside": {}, "elsewhere": [], "unknown": [], "dropped": [], "edition": ""}');
INSERT INTO "notes_lib_runs" VALUES('42','{"id": "42", "name": "Vosk, Bram", "ids": {"id": "42", "sis": "S2"}, "file": "voskbram_42_5552_tiny.ipynb", "digest": "a0347aee86f7d59c1559ba1d4b015b1fa2e8fc272df645505cb83c1bcfcf634c", "fingerprint": "bed1ab8842dfcd87ded2a0b5edd42910fedfc084e2f3465f421daf9b93afd27f S2", "broken_caps": [], "errors": {}, "others": [], "evidence": {"p1-test": "5046c05a7df34070b9b82b546dae4d362cd27233e227348cf17dde1d3b99876b", "p2-test": "a5368f70ef46855aac8b6bc4eed5fc0cd1d7ca02321284b878880c0c298f05da", "p3-proof": "92e5ebb25fdac86a428939f10b2483cf10f90a049116cc017a4b034d53b88705"}, "unchecked": [], "set_aside": {}, "elsewhere": [], "unknown": [], "dropped": [], "edition": ""}');
CREATE TABLE notes_lib_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes_lib_settings" VALUES('format','1');
INSERT INTO "notes_lib_settings" VALUES('problem_set','tiny');
INSERT INTO "notes_lib_settings" VALUES('key','autumn');
INSERT INTO "notes_lib_settings" VALUES('memory','{"version": 1, "roster": {"students": [{"id": "41", "name": "Quill, Ada", "ids": {"id": "41", "sis": "S1"}}, {"id": "42", "name": "Vosk, Bram", "ids": {"id": "42", "sis": "S2"}}, {"id": "45", "name": "Fenn, Orla", "ids": {"id": "45", "sis": "S5"}}], "header": ["Student", "ID", "SIS User ID"], "rows": {"41": ["Quill, Ada", "41", "S1"], "42": ["Vosk, Bram", "42", "S2"], "45": ["Fenn, Orla", "45", "S5"]}, "path": "/course/class.csv"}, "uploads": [{"path": "quillada_41_5550_tiny.ipynb", "digest": "975c05535096d96cb5505665e26187b654ba3277365c36ea1dabda1c4b0a96a6", "owner": {"id": "41", "name": "quillada", "ids": {"id": "41"}}, "is_notebook": true, "modified": 1583064000.0, "number": 5550, "downloaded": 1798610188.283502, "downloads": ["b497a9c129ea"], "source": "/course/submissions.zip", "team": [], "fault": "", "credited": {"id": "41", "name": "Quill, Ada", "ids": {"id": "41", "sis": "S1"}}, "open": null}, {"path": "quillada_41_5551_notes.txt", "digest": "63f92100832076b0644b3ca0697bb3fea7692376f733ab083caa719d19af302f", "owner": {"id": "41", "name": "quillada", "ids": {"id": "41"}}, "is_notebook": false, "modified": 1583064000.0, "number": 5551, "downloaded": 1798610188.283502, "downloads": ["b497a9c129ea"], "source": "/course/submissions.zip", "team": [], "fault": "", "credited": {"id": "41", "name": "Quill, Ada", "ids": {"id": "41", "sis": "S1"}}, "open": null}, {"path": "voskbram_42_5552_tiny.ipynb", "digest": "a0347aee86f7d59c1559ba1d4b015b1fa2e8fc272df645505cb83c1bcfcf634c", "owner": {"id": "42", "name": "voskbram", "ids": {"id": "42"}}, "is_notebook": true, "modified": 1583064000.0, "number": 5552, "downloaded": 1798610188.283502, "downloads": ["b497a9c129ea"], "source": "/course/submissions.zip", "team": [], "fault": "", "credited": {"id": "42", "name": "Vosk, Bram", "ids": {"id": "42", "sis": "S2"}}, "open": null}], "source": "/course/tiny.ipynb", "reported": {"41": {"": "9.5", "p1": "3", "p2": "3", "p3": "3.5"}, "42": {"": "5", "p1": "2", "p2": "3", "p3": "0"}}, "shelved": {}}');
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('c2a26b5a40e94ff89651120ee33e3b26');
INSERT INTO "solution_cells" VALUES('450bd16ebaa34f75954b2e0a2eab7dd9');
INSERT INTO "solution_cells" VALUES('68336d599dd24a569ce2cc0d2873a525');
CREATE TABLE source_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	locked BOOLEAN NOT NULL, 
	source TEXT, 
	checksum VARCHAR(128), 
	notebook_id VARCHAR(32), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "source_cell" VALUES('3df64d5993ff4414b6d213d7b496b10c','setup','code',1,'import notes_lib.course

COURSE_KEY = "autumn"


def expect(found, wanted):
    assert found == wanted, f"expected {wanted}, got {found}"','182c8ab1060660c3fe067580d0d1a8db','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('560bf70dd5594a0cb0db43e67a5cf1f4','p1-answer','code',0,'def double(x):
    # YOUR CODE HERE
    raise NotImplementedError()','e0766d9074f98978ea80f8a67eb608f4','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('7604b05a44954b5b85e565cf23184173','p1-test','code',1,'expect(double(2), 4)
### BEGIN HIDDEN TESTS
assert all(double(x) == 2 * x for x in [0, 31337]), "the hidden message"
### END HIDDEN TESTS','9463a6bbcbedbdce909afe80b8f3699a','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('1e48b660a82f461894b5320995179b0b','p2-given','code',1,'print(notes_lib.course.seed(STUDENT_ID, COURSE_KEY, "tiny-p2"))','cf32d932481330ce3dd53d1838513f16','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('8f57e227967e46a0b4b079e6c10ba9d4','p2-answer','code',0,'# YOUR CODE HERE
raise NotImplementedError()','91cec47db2c41964ec617351dac0f646','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('8e44732f16204b9ab1895b7d06fc6187','p2-test','code',1,'expect(mine, notes_lib.course.seed(STUDENT_ID, COURSE_KEY, "tiny-p2"))','c5e536379c5489fd9fc6764fe3333c72','d4fe356818ff483b9dd8a551fe091025');
INSERT INTO "source_cell" VALUES('451f6df94b4547d1a1a1bab5ac2016b1','p3-proof','markdown',0,'YOUR ANSWER HERE','86b2fea47780708ee287cd94e6f814e1','d4fe356818ff483b9dd8a551fe091025');
CREATE TABLE student (
	id VARCHAR(128) NOT NULL, 
	first_name VARCHAR(128), 
	last_name VARCHAR(128), 
	email VARCHAR(128), 
	lms_user_id VARCHAR(128), 
	PRIMARY KEY (id)
);
INSERT INTO "student" VALUES('41','Ada','Quill',NULL,NULL);
INSERT INTO "student" VALUES('42','Bram','Vosk',NULL,NULL);
CREATE TABLE submitted_assignment (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	student_id VARCHAR(128), 
	timestamp DATETIME, 
	extension DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (assignment_id, student_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id), 
	FOREIGN KEY(student_id) REFERENCES student (id)
);
INSERT INTO "submitted_assignment" VALUES('015e7cceb86b4306bca52be24232b214','2ae67518f7714fe39ceeafd533dac83b','41',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('e9bf1a9883894641b157818d803fd665','2ae67518f7714fe39ceeafd533dac83b','42',NULL,NULL);
CREATE TABLE submitted_notebook (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	notebook_id VARCHAR(32), 
	flagged BOOLEAN, 
	late_submission_penalty FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (notebook_id, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES submitted_assignment (id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "submitted_notebook" VALUES('9a9123d0d9284e048cf7204bd9e0f122','015e7cceb86b4306bca52be24232b214','d4fe356818ff483b9dd8a551fe091025',0,NULL);
INSERT INTO "submitted_notebook" VALUES('67ed1b6b449d4dcfb8d26bf8182efc34','e9bf1a9883894641b157818d803fd665','d4fe356818ff483b9dd8a551fe091025',0,NULL);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
COMMIT;
