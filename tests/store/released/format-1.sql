BEGIN TRANSACTION;
CREATE TABLE hilbot_audit (
	seq INTEGER NOT NULL, 
	at TEXT NOT NULL, 
	type TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	person_id TEXT, 
	body TEXT NOT NULL, 
	salt TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	previous TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	thread_ts TEXT, 
	message_ts TEXT, 
	permalink TEXT, 
	PRIMARY KEY (seq)
);
INSERT INTO "hilbot_audit" VALUES(1,'2026-12-25T09:20:48.282917+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.282917+00:00","card":1,"channel":"C0APPROVALS","data":{"deadline":null,"key":"region","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"5bc5f84257b24dc9a00963b9d82ff74a","requester":"UCAROL","revision":1,"run_id":"job","seq":1,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?"},"type":"HIL_REQUEST","version":1,"via":null}','43054336ecc56b8584f0ed4bc62761bc','98eac8ce918939bf84f6d6d968181f3292338e887a77dfeb830414e481116d24','0000000000000000000000000000000000000000000000000000000000000000','f4f329e96a8bdd7f4aa281c91f1a2faf97723fecf1d81a1021fb03366c1ae626',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(2,'2026-12-25T09:20:48.316908+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.316908+00:00","card":1,"channel":"C0APPROVALS","data":{"final":true,"quorum":1,"value":"us","votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"5bc5f84257b24dc9a00963b9d82ff74a","requester":"UCAROL","revision":1,"run_id":"job","seq":2,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?"},"type":"HIL_DECISION","version":1,"via":"button"}','277154ad9d3d4eb88c49d56e8768a619','900afd060bafbd55795e5888638f3e687cb4f5efad1e94797b3c317cbe0c0ef0','f4f329e96a8bdd7f4aa281c91f1a2faf97723fecf1d81a1021fb03366c1ae626','a7ef06552d09bcd91ceba1341bb88833014f422f8e1d06067a5f0dc1f8c54033','1798190448.303191','1798190448.343798','http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448343798?thread_ts=1798190448.303191&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(3,'2026-12-25T09:20:48.331713+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.331713+00:00","card":2,"channel":"C0APPROVALS","data":{"deadline":null,"key":"purge","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"8d1368b4a4594493bcf23cc7ffefe924","requester":"UCAROL","revision":1,"run_id":"job","seq":3,"shown":{"action":"purge","arguments":{"days":30},"editable":true,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_REQUEST","version":1,"via":null}','95b21c0fe273802f92a52a9103a8e91a','8260f35e6a2783a2da6087fb81753feac05fe58d9f8bac296b9e12d29afc5860','a7ef06552d09bcd91ceba1341bb88833014f422f8e1d06067a5f0dc1f8c54033','1c7a9d1c5672dc56c16bb4709011088163a0e9f33a4bbf509997644c1f7f464f',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(4,'2026-12-25T09:20:48.369216+00:00','HIL_DECISION','edit','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.369216+00:00","card":2,"channel":"C0APPROVALS","data":{"after":{"days":7},"before":{"days":30},"final":true,"quorum":1,"votes":1},"kind":"edit","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"8d1368b4a4594493bcf23cc7ffefe924","requester":"UCAROL","revision":2,"run_id":"job","seq":4,"shown":{"action":"purge","arguments":{"days":7},"editable":true,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_DECISION","version":1,"via":"modal"}','dd56ced9ddf4a554807d46fefcdb2c03','8bf6583958fd43786f1ad611188a5c6cd37fc26ddf020d0ffaf7f8ef3e78591a','1c7a9d1c5672dc56c16bb4709011088163a0e9f33a4bbf509997644c1f7f464f','51a4e1f4f5911b31476d94d42eac79653c19cd5f72e18a23f51b0eda282d261f','1798190448.303191','1798190448.393893','http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448393893?thread_ts=1798190448.303191&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(5,'2026-12-25T09:20:48.377754+00:00','HIL_EXECUTION','claimed','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.377754+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"claimed","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"8d1368b4a4594493bcf23cc7ffefe924","requester":"UCAROL","revision":2,"run_id":"job","seq":5,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','380e8441e0327a9c58677290d62b0597','54867efd7e58b5eda2a044ff0bfc1ea293fab8f28a34d80253f74670d5a22655','51a4e1f4f5911b31476d94d42eac79653c19cd5f72e18a23f51b0eda282d261f','7725ca9f65a02895749878940289ce551d8cbb6e2c7abab4befcb6757fe43d34',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(6,'2026-12-25T09:20:48.386970+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.386970+00:00","card":3,"channel":"C0APPROVALS","data":{"deadline":null,"key":"trip","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"490d6ec913ad4be8ba2a9ff5db3cf1d5","requester":"UCAROL","revision":1,"run_id":"job","seq":6,"shown":{"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_REQUEST","version":1,"via":null}','71c21984adf962149dc5285173234d5a','297ec4b1e63ef1ed8b3be6608de741f01176240b2196126fb62716fd820f910f','7725ca9f65a02895749878940289ce551d8cbb6e2c7abab4befcb6757fe43d34','2cc603f14cf7ef5d5fddedefe3011dc91b3d44734017212a749f363052dc65e7',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(7,'2026-12-25T09:20:48.388910+00:00','HIL_EXECUTION','succeeded','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.388910+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"succeeded","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"8d1368b4a4594493bcf23cc7ffefe924","requester":"UCAROL","revision":2,"run_id":"job","seq":7,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','7dfe977b1072b965c8ef7079ea157d1f','9cb43abdfa823c40ede5a65ad4d7e02feb157a0e3f3597e7ef9cb1d43004eea8','2cc603f14cf7ef5d5fddedefe3011dc91b3d44734017212a749f363052dc65e7','96d3030d76da279b74d67fc3f5bc144ec7b1556e120c1caf23cf7a6e06375e47','1798190448.303191','1798190448.440410','http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448440410?thread_ts=1798190448.303191&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(8,'2026-12-25T09:20:48.417219+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.417219+00:00","card":3,"channel":"C0APPROVALS","data":{"final":true,"quorum":1,"value":{"city":"Porto","nights":2},"votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"490d6ec913ad4be8ba2a9ff5db3cf1d5","requester":"UCAROL","revision":1,"run_id":"job","seq":8,"shown":{"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_DECISION","version":1,"via":"modal"}','86c5545c572a2ae1a68c0ba80564eee8','a845ee92892b711731e50f48ab417be84323dce415fedb7ed6f1c06874578416','96d3030d76da279b74d67fc3f5bc144ec7b1556e120c1caf23cf7a6e06375e47','cd44f6fdffad8fb4aa3c7ff1061cd438e4e153dd5847cdb353e22d6f2430c89d','1798190448.303191','1798190448.440410','http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448440410?thread_ts=1798190448.303191&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(9,'2026-12-25T09:20:48.428265+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.428265+00:00","card":4,"channel":"C0APPROVALS","data":{"deadline":null,"key":"review","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"25d7af2c7c974e078eee490eb01308d2","requester":"UCAROL","revision":1,"run_id":"job","seq":9,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_REQUEST","version":1,"via":null}','1900dc4ce9cfa68854dffc03c3545950','3a2c43c21b65abbda1484ca3230e501a678dea7ba239e287c618028b574379cc','cd44f6fdffad8fb4aa3c7ff1061cd438e4e153dd5847cdb353e22d6f2430c89d','d7978443a824b7a37705b130852319526521045ce0b097b74154ec9ede3b67b3',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(10,'2026-12-25T09:20:48.460431+00:00','HIL_COMMAND','accepted','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.460431+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again"},"kind":"accepted","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"25d7af2c7c974e078eee490eb01308d2","requester":"UCAROL","revision":1,"run_id":"job","seq":10,"shown":null,"type":"HIL_COMMAND","version":1,"via":"reply"}','e72344004e93f87f9c2f4dd803fb8c12','045166291ed18cdfb866e6a35a05903424e9b7ca4e7cb9fab295dbc07bf08c28','d7978443a824b7a37705b130852319526521045ce0b097b74154ec9ede3b67b3','4005e797b242496b650ce51e41650de26f28d179f2ca1bdbc829aa8f402932d4',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(11,'2026-12-25T09:20:48.476469+00:00','HIL_DECISION','retry','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.476469+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again","result":"Second draft","status":"succeeded","timed_out":false},"kind":"retry","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"25d7af2c7c974e078eee490eb01308d2","requester":"UCAROL","revision":1,"run_id":"job","seq":11,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_DECISION","version":1,"via":null}','6a70e3f72ac9543fc8d49bc28873481c','66a041f030879bfcc6686bc22ed9ad308c2d9fc6abf9c35eb7156da90a4acde4','4005e797b242496b650ce51e41650de26f28d179f2ca1bdbc829aa8f402932d4','b708b6666c214b32c0daf151fa1844abe7bdd1295ffc01ef3481eb3536c8bf7c','1798190448.303191','1798190448.484270','http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448484270?thread_ts=1798190448.303191&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(12,'2026-12-25T09:20:48.505991+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:20:48.505991+00:00","card":5,"channel":"C0APPROVALS","data":{"deadline":null,"key":"deploy","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"2ed8a736305d49da9a164433e30f21fd","requester":"UCAROL","revision":1,"run_id":"job","seq":12,"shown":{"action":"deploy","arguments":{"tag":"v1"},"editable":false,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_REQUEST","version":1,"via":null}','61fd32820c5d1e12928f321d8b1b6ecd','8e82007688e855256f05e97bf977c0a68ecc57a09eb439f6cb0471687a99195d','b708b6666c214b32c0daf151fa1844abe7bdd1295ffc01ef3481eb3536c8bf7c','64cfbb2b95e520b3c53471f2af42dd2da23a90b74474f85dffa08329fdc93873',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(13,'2026-12-25T09:20:48.546246+00:00','HIL_DECISION','approve','job','UALICE','{"asker":"local","at":"2026-12-25T09:20:48.546246+00:00","card":5,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"2ed8a736305d49da9a164433e30f21fd","requester":"UCAROL","revision":1,"run_id":"job","seq":13,"shown":{"action":"deploy","arguments":{"tag":"v1"},"editable":false,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_DECISION","version":1,"via":"button"}','59923f498ab417c66542485694844499','2f0619190136f0973c53f520ff1e5853d9d570cd4ca6efd3a2eca326c1d969e0','64cfbb2b95e520b3c53471f2af42dd2da23a90b74474f85dffa08329fdc93873','6580d89d53d2a788dd453f4c14d3aad80245a36d0978ab7868639c71360118c0',NULL,NULL,NULL);
CREATE TABLE hilbot_facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "hilbot_facts" VALUES('slack_app','http://127.0.0.1:36583/api/ T0SANDBOX UBOT');
CREATE TABLE hilbot_inbox (
	source TEXT NOT NULL, 
	id TEXT NOT NULL, 
	request_id TEXT, 
	PRIMARY KEY (source, id)
);
INSERT INTO "hilbot_inbox" VALUES('C0APPROVALS','1798190448.456610','25d7af2c7c974e078eee490eb01308d2');
INSERT INTO "hilbot_inbox" VALUES('agent:local','d19ae548b9774816a26b7b3a692402a5',NULL);
CREATE TABLE hilbot_leases (
	id TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_leases" VALUES('bot:c676452f6daa43ed946b17db82d5e2af',1.79819045856003522873e+09);
CREATE TABLE hilbot_outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	thread_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	request_id TEXT, 
	payload TEXT NOT NULL, 
	bucket TEXT NOT NULL, 
	rank DOUBLE NOT NULL, 
	tag TEXT, 
	tried_at DOUBLE
);
INSERT INTO "hilbot_outbox" VALUES(21,'9745c5f2a5ba4fdd8edd20bf2c3ef09b','line','2ed8a736305d49da9a164433e30f21fd','{"seq": 13}','post:C0APPROVALS',1.79819044854669189453e+09,'06c483e2cd9140c2a79e07d0d5d094c0',1.79819044856486535076e+09);
INSERT INTO "hilbot_outbox" VALUES(22,'9745c5f2a5ba4fdd8edd20bf2c3ef09b','remark',NULL,'{"text": "Still owed to Slack.", "owner": "local", "run_id": "job"}','post:C0APPROVALS',1.79819044855006456374e+09,NULL,NULL);
CREATE TABLE hilbot_paces (
	bucket TEXT NOT NULL, 
	next_at DOUBLE NOT NULL, 
	PRIMARY KEY (bucket)
);
CREATE TABLE hilbot_posts (
	tag TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	ts TEXT NOT NULL, 
	PRIMARY KEY (tag)
);
INSERT INTO "hilbot_posts" VALUES('3a70a0d1e10c4077adccbb44d7e95302','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.303191');
INSERT INTO "hilbot_posts" VALUES('08df142564d3469ca73a8f2d64ed6c6f','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.343798');
INSERT INTO "hilbot_posts" VALUES('21dc25de49e941aca7984f54f3b056e5','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.359974');
INSERT INTO "hilbot_posts" VALUES('c0678879894348eba43012003d7db7b2','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.393893');
INSERT INTO "hilbot_posts" VALUES('5a608ccce64143de91055cf2bc0e416a','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.408016');
INSERT INTO "hilbot_posts" VALUES('654348b5da43437cb28ddf31734b52f6','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.440410');
INSERT INTO "hilbot_posts" VALUES('0003dcb6d37244d2ab3cd328a2076907','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.453294');
INSERT INTO "hilbot_posts" VALUES('6e85397acc89433dbbdd8018729268e7','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.484270');
INSERT INTO "hilbot_posts" VALUES('4075a46154f946429ebb403518d65b05','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.496441');
INSERT INTO "hilbot_posts" VALUES('f6ce8aaebf5840f5a149bcdf93d34f61','9745c5f2a5ba4fdd8edd20bf2c3ef09b','1798190448.511077');
CREATE TABLE hilbot_requests (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	"key" TEXT, 
	thread_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	closed DOUBLE, 
	due_at DOUBLE, 
	lease TEXT, 
	change BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_requests" VALUES('5bc5f84257b24dc9a00963b9d82ff74a','local','job','region','9745c5f2a5ba4fdd8edd20bf2c3ef09b',1,1.79819044831690835958e+09,NULL,NULL,1,'{"id":"5bc5f84257b24dc9a00963b9d82ff74a","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"region","fingerprint":"1943e5932d4a12fc85d7e6661a557c2ea273de5562ec834a7ce7e0d7910aa724","leases":["agent:local:f42a117bba994482a5f75c13d2cbedd0"],"channel":"C0APPROVALS","thread_id":"9745c5f2a5ba4fdd8edd20bf2c3ef09b","number":1,"content":{"kind":"question","prompt":"Region?","choices":["eu","us"],"default":null},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798190448.2829168,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":"us"}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":{"outcome":"answered","at":1798190448.316908,"value":"us","comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":null,"card_ts":"1798190448.303191","first_shown":1798190448.303191,"revision_shown":1798190448.303191,"closed":1798190448.3169084,"attached_revision":0,"permalink":"http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448303191"}');
INSERT INTO "hilbot_requests" VALUES('8d1368b4a4594493bcf23cc7ffefe924','local','job','purge','9745c5f2a5ba4fdd8edd20bf2c3ef09b',2,1.7981904483692164421e+09,NULL,NULL,4,'{"id":"8d1368b4a4594493bcf23cc7ffefe924","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"purge","fingerprint":"55c67a01aa504398dcf3ba6e8eb227ae159b1b006e12689fee6fe4625d3c0339","leases":["agent:local:f42a117bba994482a5f75c13d2cbedd0"],"channel":"C0APPROVALS","thread_id":"9745c5f2a5ba4fdd8edd20bf2c3ef09b","number":2,"content":{"kind":"approval","action":"purge","arguments":{"days":30},"reason":null,"editable":true,"locked":[],"formats":{}},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":2,"version":4,"opened_at":1798190448.3317127,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{"days":7},"edited_by":{"id":"UALICE","name":"alice"},"refused":[],"commands":[],"ending":{"outcome":"approved","at":1798190448.369216,"value":null,"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":{"token":"d9387f34aeaf4a03ae12efc3029dbbd4","status":"succeeded"},"card_ts":"1798190448.359974","first_shown":1798190448.359974,"revision_shown":null,"closed":1798190448.3692164,"attached_revision":0,"permalink":"http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448359974?thread_ts=1798190448.303191&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('490d6ec913ad4be8ba2a9ff5db3cf1d5','local','job','trip','9745c5f2a5ba4fdd8edd20bf2c3ef09b',3,1.79819044841721963883e+09,NULL,NULL,5,'{"id":"490d6ec913ad4be8ba2a9ff5db3cf1d5","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"trip","fingerprint":"1c2a69da0851362bc4005742491ce73988820cc97a61ade6c53e06bb0cc8e4eb","leases":["agent:local:f42a117bba994482a5f75c13d2cbedd0"],"channel":"C0APPROVALS","thread_id":"9745c5f2a5ba4fdd8edd20bf2c3ef09b","number":3,"content":{"kind":"form","prompt":"Trip","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null}]},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798190448.3869698,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":{"outcome":"answered","at":1798190448.417219,"value":{"city":"Porto","nights":2},"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":null,"card_ts":"1798190448.408016","first_shown":1798190448.408016,"revision_shown":1798190448.408016,"closed":1798190448.4172196,"attached_revision":0,"permalink":"http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448408016?thread_ts=1798190448.303191&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('25d7af2c7c974e078eee490eb01308d2','local','job','review','9745c5f2a5ba4fdd8edd20bf2c3ef09b',4,NULL,NULL,NULL,8,'{"id":"25d7af2c7c974e078eee490eb01308d2","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"review","fingerprint":"2fc503ca0d7a2c60343427744f96c84dec9f6611a420c66395a053d548674988","leases":["agent:local:f42a117bba994482a5f75c13d2cbedd0"],"channel":"C0APPROVALS","thread_id":"9745c5f2a5ba4fdd8edd20bf2c3ef09b","number":4,"content":{"kind":"supervision","name":"supervisor","output":"Second draft","agents":["writer"],"tools":{},"store_keys":null,"default":null},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":2,"version":4,"opened_at":1798190448.4282653,"timeout":null,"deadline":null,"reminded_at":1798190448.4764686,"escalated":[],"votes":[],"patch":{},"edited_by":null,"refused":[],"commands":[{"number":1,"kind":"retry","text":"retry writer: again","by":{"id":"UALICE","name":"alice"},"status":"done","token":"ff90aa7fd6cf42469934d59b2037cbb5","result":null}],"ending":null,"use":null,"card_ts":"1798190448.496441","first_shown":1798190448.453294,"revision_shown":1798190448.496441,"closed":null,"attached_revision":0,"permalink":"http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448496441?thread_ts=1798190448.303191&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('2ed8a736305d49da9a164433e30f21fd','local','job','deploy','9745c5f2a5ba4fdd8edd20bf2c3ef09b',5,NULL,NULL,NULL,9,'{"id":"2ed8a736305d49da9a164433e30f21fd","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"deploy","fingerprint":"47f8e885cfc26a2106dbaf5ae11010dcd4d2bfc338c71b99d9d5649fbbd497d2","leases":["agent:local:f42a117bba994482a5f75c13d2cbedd0"],"channel":"C0APPROVALS","thread_id":"9745c5f2a5ba4fdd8edd20bf2c3ef09b","number":5,"content":{"kind":"approval","action":"deploy","arguments":{"tag":"v1"},"reason":null,"editable":false,"locked":[],"formats":{}},"warning":null,"policies":[{"approvers":["S0ONCALL"],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798190448.505991,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":null,"use":null,"card_ts":"1798190448.511077","first_shown":1798190448.511077,"revision_shown":1798190448.511077,"closed":null,"attached_revision":0,"permalink":"http://127.0.0.1:36583/archives/C0APPROVALS/p1798190448511077?thread_ts=1798190448.303191&cid=C0APPROVALS"}');
CREATE TABLE hilbot_runs (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	title TEXT, 
	requester TEXT, 
	PRIMARY KEY (owner, id, channel)
);
INSERT INTO "hilbot_runs" VALUES('local','job','C0APPROVALS','9745c5f2a5ba4fdd8edd20bf2c3ef09b',NULL,'UCAROL');
CREATE TABLE hilbot_threads (
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	ts TEXT, 
	cards INTEGER NOT NULL, 
	cursor TEXT, 
	gap DOUBLE, 
	active_at DOUBLE NOT NULL, 
	claim TEXT, 
	busy_until DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	broken BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_threads" VALUES('9745c5f2a5ba4fdd8edd20bf2c3ef09b','C0APPROVALS','1798190448.303191',5,NULL,NULL,1.79819044850639533994e+09,NULL,1.79819046124759435653e+09,6,0);
CREATE TABLE hilbot_tokens (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	channels TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE hilbot_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "hilbot_version" VALUES('0001');
CREATE INDEX hilbot_threads_by_ts ON hilbot_threads (channel, ts);
CREATE INDEX hilbot_threads_by_gap ON hilbot_threads (gap);
CREATE UNIQUE INDEX hilbot_requests_by_key ON hilbot_requests (owner, run_id, "key");
CREATE INDEX hilbot_requests_by_lease ON hilbot_requests (lease);
CREATE INDEX hilbot_requests_by_change ON hilbot_requests (change);
CREATE UNIQUE INDEX hilbot_requests_by_thread ON hilbot_requests (thread_id, number);
CREATE INDEX hilbot_requests_by_closed ON hilbot_requests (closed, owner);
CREATE INDEX hilbot_requests_by_due ON hilbot_requests (due_at);
CREATE INDEX hilbot_outbox_by_tag ON hilbot_outbox (tag);
CREATE INDEX hilbot_outbox_by_thread ON hilbot_outbox (thread_id, id);
CREATE INDEX hilbot_outbox_by_rank ON hilbot_outbox (rank);
CREATE INDEX hilbot_audit_by_run ON hilbot_audit (run_id, seq);
CREATE UNIQUE INDEX hilbot_tokens_by_hash ON hilbot_tokens (hash);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('hilbot_outbox',22);
COMMIT;
