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
INSERT INTO "hilbot_audit" VALUES(1,'2026-12-25T09:41:17.685140+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.685140+00:00","card":1,"channel":"C0APPROVALS","data":{"deadline":null,"key":"region","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"b4a00542541e4b1297c775c4e11968c3","requester":"UCAROL","revision":1,"run_id":"job","seq":1,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?"},"type":"HIL_REQUEST","version":1,"via":null}','fe8ebb8c0e72e59ba226f7bcea96464a','038e9d7ff4eb734eed84cd102535dbcdf7d3ce8b3caca205ca47be32828d2004','0000000000000000000000000000000000000000000000000000000000000000','0b31e55d2f4f1177312a8e7bfda2263c6f286dd2b4efb4a41c6a7d7030d1ed1a',NULL,NULL,'http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677714438');
INSERT INTO "hilbot_audit" VALUES(2,'2026-12-25T09:41:17.726964+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:17.726964+00:00","card":1,"channel":"C0APPROVALS","data":{"final":true,"quorum":1,"value":"us","votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"b4a00542541e4b1297c775c4e11968c3","requester":"UCAROL","revision":1,"run_id":"job","seq":2,"shown":{"choices":["eu","us"],"default":null,"kind":"question","prompt":"Region?"},"type":"HIL_DECISION","version":1,"via":"button"}','73b6d2e0bfa6f5220796a2d095733d4a','e14b3faa3acdadb44dcc5a014a80ba35034f1c72993c6db05ddcf9c8016b7802','0b31e55d2f4f1177312a8e7bfda2263c6f286dd2b4efb4a41c6a7d7030d1ed1a','7dc072b2a80720d3ea98f06324ada8f968653746f17e75ac916d5cc48ab9ca10','1798191677.714438','1798191677.762990','http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677762990?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(3,'2026-12-25T09:41:17.747706+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.747706+00:00","card":2,"channel":"C0APPROVALS","data":{"deadline":null,"key":"purge","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"087549a120274c38848d82e1558bcd84","requester":"UCAROL","revision":1,"run_id":"job","seq":3,"shown":{"action":"purge","arguments":{"days":30},"editable":true,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_REQUEST","version":1,"via":null}','e794d7682cd95a6a36138ce4619189b5','b90aedd9fb339295c54a1f0e010b7da543207dc967de51657be64bd5022c6a3f','7dc072b2a80720d3ea98f06324ada8f968653746f17e75ac916d5cc48ab9ca10','31b228851ab8e2aec6fbd12934a580dc4a2e838dfadad6dad24edd6cc3351c58',NULL,NULL,'http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677782805?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(4,'2026-12-25T09:41:17.800120+00:00','HIL_DECISION','edit','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:17.800120+00:00","card":2,"channel":"C0APPROVALS","data":{"after":{"days":7},"before":{"days":30},"final":true,"quorum":1,"votes":1},"kind":"edit","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"087549a120274c38848d82e1558bcd84","requester":"UCAROL","revision":2,"run_id":"job","seq":4,"shown":{"action":"purge","arguments":{"days":7},"editable":true,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_DECISION","version":1,"via":"modal"}','e174235772315827ecbe844296c6f8ff','fba9b099fd07b92607380bf052b92c2af3d016ff9389edaa9c7e96af11bc7c56','31b228851ab8e2aec6fbd12934a580dc4a2e838dfadad6dad24edd6cc3351c58','4116ca1695a5114d9647982b572237ba4256036b6c5ee3572ce1fcff4783111d','1798191677.714438','1798191677.840644','http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677840644?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(5,'2026-12-25T09:41:17.808422+00:00','HIL_EXECUTION','claimed','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.808422+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"claimed","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"087549a120274c38848d82e1558bcd84","requester":"UCAROL","revision":2,"run_id":"job","seq":5,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','9afad643a2d17b561ca570fd5df354b2','724bcbb7ed8db59b99a8d9980612b33191d711bc3775ce482a3560fbe9e4bfd7','4116ca1695a5114d9647982b572237ba4256036b6c5ee3572ce1fcff4783111d','ee79afd662120e44badab56097a70469dcf5a5d46cf6d2d72433ed7d9e555a1a',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(6,'2026-12-25T09:41:17.815680+00:00','HIL_EXECUTION','succeeded','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.815680+00:00","card":2,"channel":"C0APPROVALS","data":{"detail":""},"kind":"succeeded","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"087549a120274c38848d82e1558bcd84","requester":"UCAROL","revision":2,"run_id":"job","seq":6,"shown":null,"type":"HIL_EXECUTION","version":1,"via":null}','8b01ff6aabb77d29515b2769311920f8','c5a8881c9db62da17aad61ceb47d0e399a8adf1b890a622f586968c451c4cbf6','ee79afd662120e44badab56097a70469dcf5a5d46cf6d2d72433ed7d9e555a1a','529d9dad6bb33752a8638d45260552c27120e7fedc71cd5c0a316adf36b5e591','1798191677.714438','1798191677.840644','http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677840644?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(7,'2026-12-25T09:41:17.821979+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.821979+00:00","card":3,"channel":"C0APPROVALS","data":{"deadline":null,"key":"trip","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e06ce44994b347a39186c455d276e35a","requester":"UCAROL","revision":1,"run_id":"job","seq":7,"shown":{"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_REQUEST","version":1,"via":null}','b8c4cb934f422c50e12a282873cca2ec','e011f1a14a95e89923ddd22981372c4d2617b8ac9dca74f2cb12a11e44030460','529d9dad6bb33752a8638d45260552c27120e7fedc71cd5c0a316adf36b5e591','144b0b545734bfa0294b2de5e23e0ef3e38a0c7bcd5871b0be85120dbd82c837',NULL,NULL,'http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677859352?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(8,'2026-12-25T09:41:17.882566+00:00','HIL_DECISION','input','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:17.882566+00:00","card":3,"channel":"C0APPROVALS","data":{"final":true,"quorum":1,"value":{"city":"Porto","nights":2},"votes":1},"kind":"input","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e06ce44994b347a39186c455d276e35a","requester":"UCAROL","revision":1,"run_id":"job","seq":8,"shown":{"fields":[{"hint":null,"initial":null,"label":"City","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"city","options":[],"required":true,"secret":false,"type":"text"},{"hint":null,"initial":2,"label":"Nights","many":false,"max_length":null,"maximum":null,"min_length":null,"minimum":null,"name":"nights","options":[],"required":false,"secret":false,"type":"integer"}],"kind":"form","prompt":"Trip"},"type":"HIL_DECISION","version":1,"via":"modal"}','3560fea6569f38bd060ac5d0f4d3f1ae','26cf9abd6a6cfe2042ad572065788b6c7bf7adeeb032a692e7439ab5df9c1220','144b0b545734bfa0294b2de5e23e0ef3e38a0c7bcd5871b0be85120dbd82c837','49d20166901e3cabb878b18ed2a19d0353c347465a579c942dfb3a21dc92bc66','1798191677.714438','1798191677.904310','http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677904310?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(9,'2026-12-25T09:41:17.896207+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:17.896207+00:00","card":4,"channel":"C0APPROVALS","data":{"deadline":null,"key":"review","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e2e42c9d6f0f410c956b9d9a8fe7a7ed","requester":"UCAROL","revision":1,"run_id":"job","seq":9,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_REQUEST","version":1,"via":null}','cf5b686f910a5bbecf88ebf9fb660a92','49af5a9a7092fb9c398e317b095983abb08506e9357c21c4f2c7cfa475dd9fa6','49d20166901e3cabb878b18ed2a19d0353c347465a579c942dfb3a21dc92bc66','39b65e62cd2b3e88c65175a69ee66e551b997531a2ce59f02a352a359d26c714',NULL,NULL,'http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677987810?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(10,'2026-12-25T09:41:17.933683+00:00','HIL_COMMAND','accepted','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:17.933683+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again"},"kind":"accepted","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e2e42c9d6f0f410c956b9d9a8fe7a7ed","requester":"UCAROL","revision":1,"run_id":"job","seq":10,"shown":null,"type":"HIL_COMMAND","version":1,"via":"reply"}','22c8045bcd7786e02cd47698d011d9c7','85141cabbb42f3af930798692014681668f63c8bd5b3dbd59fb94139b9bc86c8','39b65e62cd2b3e88c65175a69ee66e551b997531a2ce59f02a352a359d26c714','6b83034be2e75fd5bbb395a736e442d842501795aad8b811196f6e1896587fa1',NULL,NULL,NULL);
INSERT INTO "hilbot_audit" VALUES(11,'2026-12-25T09:41:17.958508+00:00','HIL_DECISION','retry','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:17.958508+00:00","card":4,"channel":"C0APPROVALS","data":{"agent_name":"supervisor","command":"retry writer: again","result":"Second draft","status":"succeeded","timed_out":false},"kind":"retry","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":[],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":1,"remind_every":null}],"request_id":"e2e42c9d6f0f410c956b9d9a8fe7a7ed","requester":"UCAROL","revision":1,"run_id":"job","seq":11,"shown":{"agents":["writer"],"default":null,"kind":"supervision","name":"supervisor","output":"First draft","store_keys":null,"tools":{}},"type":"HIL_DECISION","version":1,"via":null}','54a996240ff5cdbb23c8c4e0b8e33cc9','5860ac115e315c4dd3f15b8832a7189b9473c4c53378acf1560a9691059583a0','6b83034be2e75fd5bbb395a736e442d842501795aad8b811196f6e1896587fa1','9d3d9ffe688534e742c0dc72f69067791cd5b4c8606be27b0ab0e89490780243','1798191677.714438','1798191677.969416','http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677969416?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(12,'2026-12-25T09:41:18.005654+00:00','HIL_REQUEST','opened','job',NULL,'{"asker":"local","at":"2026-12-25T09:41:18.005654+00:00","card":5,"channel":"C0APPROVALS","data":{"deadline":null,"key":"deploy","warning":null},"kind":"opened","person":null,"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"168fdcd9012c4acba6c24a15882762f7","requester":"UCAROL","revision":1,"run_id":"job","seq":12,"shown":{"action":"deploy","arguments":{"tag":"v1"},"editable":false,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_REQUEST","version":1,"via":null}','0b24fbbdbbe4b3c77068005eafef67d4','762f22dff70b9bc82e9cab196b5d794798c84e62061310c323743f7ab3ad955b','9d3d9ffe688534e742c0dc72f69067791cd5b4c8606be27b0ab0e89490780243','ade695882faab5aa16e4330c3adf3202120ebf7d91fa93bf633963fa665464b3',NULL,NULL,'http://127.0.0.1:45927/archives/C0APPROVALS/p1798191678015120?thread_ts=1798191677.714438&cid=C0APPROVALS');
INSERT INTO "hilbot_audit" VALUES(13,'2026-12-25T09:41:18.069210+00:00','HIL_DECISION','approve','job','UALICE','{"asker":"local","at":"2026-12-25T09:41:18.069210+00:00","card":5,"channel":"C0APPROVALS","data":{"comment":null,"final":false,"quorum":2,"votes":1},"kind":"approve","person":{"id":"UALICE","name":"alice"},"policies":[{"allow_external":false,"allow_guests":false,"allow_self_approval":false,"approvers":["S0ONCALL"],"confirm":false,"escalate_after":null,"escalate_to":[],"quorum":2,"remind_every":null}],"request_id":"168fdcd9012c4acba6c24a15882762f7","requester":"UCAROL","revision":1,"run_id":"job","seq":13,"shown":{"action":"deploy","arguments":{"tag":"v1"},"editable":false,"formats":{},"kind":"approval","locked":[],"reason":null},"type":"HIL_DECISION","version":1,"via":"button"}','8285c9e07b7e8f4df1bbe52c36433a3c','a1b44a948a73548a3199a78762565873c2d4d28575b5c81bae4c4836aef5c9a1','ade695882faab5aa16e4330c3adf3202120ebf7d91fa93bf633963fa665464b3','8cecc87913e802e9a2081e56e7297cc91a9e4cf34fb68d8344e3b641627d91a0',NULL,NULL,NULL);
CREATE TABLE hilbot_facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "hilbot_facts" VALUES('slack_app','http://127.0.0.1:45927/api/ T0SANDBOX UBOT');
CREATE TABLE hilbot_inbox (
	source TEXT NOT NULL, 
	id TEXT NOT NULL, 
	request_id TEXT, 
	PRIMARY KEY (source, id)
);
INSERT INTO "hilbot_inbox" VALUES('C0APPROVALS','1798191677.926144','e2e42c9d6f0f410c956b9d9a8fe7a7ed');
INSERT INTO "hilbot_inbox" VALUES('agent:local','1821e9d30c424f108e79e92e9fc3cbac',NULL);
CREATE TABLE hilbot_leases (
	id TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "hilbot_leases" VALUES('bot:c9d0627878c8419388e92338f749839c',1.79819168810401415828e+09);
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
INSERT INTO "hilbot_outbox" VALUES(21,'8c4173289f964717812d12f169b59b62','line','168fdcd9012c4acba6c24a15882762f7','{"seq": 13}','post:C0APPROVALS',1.79819167807009887695e+09,'94550d8c81a24d9b85772114630029a4',1.79819167810343503955e+09);
INSERT INTO "hilbot_outbox" VALUES(22,'8c4173289f964717812d12f169b59b62','remark',NULL,'{"text": "Still owed to Slack.", "owner": "local", "run_id": "job"}','post:C0APPROVALS',1.79819167808991694449e+09,NULL,NULL);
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
INSERT INTO "hilbot_posts" VALUES('7ed71c61903e40ddac3d32ba768b8626','8c4173289f964717812d12f169b59b62','1798191677.714438');
INSERT INTO "hilbot_posts" VALUES('2392df56c3f34602a89ce8230cd7be17','8c4173289f964717812d12f169b59b62','1798191677.762990');
INSERT INTO "hilbot_posts" VALUES('d2a332a61e544bf383eb678ea1339079','8c4173289f964717812d12f169b59b62','1798191677.782805');
INSERT INTO "hilbot_posts" VALUES('b9fd1d5a7f754a9e8e97e0d7561ec123','8c4173289f964717812d12f169b59b62','1798191677.840644');
INSERT INTO "hilbot_posts" VALUES('7d22516aef124959b296b1e44694d77c','8c4173289f964717812d12f169b59b62','1798191677.859352');
INSERT INTO "hilbot_posts" VALUES('576e4b7da285490fb6d7e08f97119640','8c4173289f964717812d12f169b59b62','1798191677.904310');
INSERT INTO "hilbot_posts" VALUES('59923e554d4844f6986efc8a63f83076','8c4173289f964717812d12f169b59b62','1798191677.921205');
INSERT INTO "hilbot_posts" VALUES('d0a7d777cb184e0c9ce7613a745c77c4','8c4173289f964717812d12f169b59b62','1798191677.969416');
INSERT INTO "hilbot_posts" VALUES('13ae07f38af04821b84f9a4a23f1fab5','8c4173289f964717812d12f169b59b62','1798191677.987810');
INSERT INTO "hilbot_posts" VALUES('4b7722094e6947978963cb0eea2fe45d','8c4173289f964717812d12f169b59b62','1798191678.015120');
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
INSERT INTO "hilbot_requests" VALUES('b4a00542541e4b1297c775c4e11968c3','local','job','region','8c4173289f964717812d12f169b59b62',1,1.79819167772696638114e+09,NULL,NULL,1,'{"id":"b4a00542541e4b1297c775c4e11968c3","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"region","fingerprint":"1943e5932d4a12fc85d7e6661a557c2ea273de5562ec834a7ce7e0d7910aa724","leases":["agent:local:9b738f5d541846e6b68729344f35a85b"],"channel":"C0APPROVALS","thread_id":"8c4173289f964717812d12f169b59b62","number":1,"content":{"kind":"question","prompt":"Region?","choices":["eu","us"],"default":null},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798191677.68514,"opened_seq":1,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":"us"}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":{"outcome":"answered","at":1798191677.7269645,"value":"us","comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":null,"card_ts":"1798191677.714438","first_shown":1798191677.714438,"revision_shown":1798191677.714438,"closed":1798191677.7269664,"attached_revision":0,"permalink":"http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677714438"}');
INSERT INTO "hilbot_requests" VALUES('087549a120274c38848d82e1558bcd84','local','job','purge','8c4173289f964717812d12f169b59b62',2,1.79819167780012297624e+09,NULL,NULL,4,'{"id":"087549a120274c38848d82e1558bcd84","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"purge","fingerprint":"55c67a01aa504398dcf3ba6e8eb227ae159b1b006e12689fee6fe4625d3c0339","leases":["agent:local:9b738f5d541846e6b68729344f35a85b"],"channel":"C0APPROVALS","thread_id":"8c4173289f964717812d12f169b59b62","number":2,"content":{"kind":"approval","action":"purge","arguments":{"days":30},"reason":null,"editable":true,"locked":[],"formats":{}},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":2,"version":4,"opened_at":1798191677.7477062,"opened_seq":3,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{"days":7},"edited_by":{"id":"UALICE","name":"alice"},"refused":[],"commands":[],"ending":{"outcome":"approved","at":1798191677.8001204,"value":null,"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":{"token":"88837b202f924b5eb0ed65f8a9df9f5b","status":"succeeded"},"card_ts":"1798191677.782805","first_shown":1798191677.782805,"revision_shown":null,"closed":1798191677.800123,"attached_revision":0,"permalink":"http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677782805?thread_ts=1798191677.714438&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('e06ce44994b347a39186c455d276e35a','local','job','trip','8c4173289f964717812d12f169b59b62',3,1.79819167788256835936e+09,NULL,NULL,5,'{"id":"e06ce44994b347a39186c455d276e35a","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"trip","fingerprint":"1c2a69da0851362bc4005742491ce73988820cc97a61ade6c53e06bb0cc8e4eb","leases":["agent:local:9b738f5d541846e6b68729344f35a85b"],"channel":"C0APPROVALS","thread_id":"8c4173289f964717812d12f169b59b62","number":3,"content":{"kind":"form","prompt":"Trip","fields":[{"name":"city","label":"City","type":"text","many":false,"required":true,"secret":false,"options":[],"initial":null,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null},{"name":"nights","label":"Nights","type":"integer","many":false,"required":false,"secret":false,"options":[],"initial":2,"hint":null,"minimum":null,"maximum":null,"min_length":null,"max_length":null}]},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798191677.821979,"opened_seq":7,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":{"outcome":"answered","at":1798191677.8825657,"value":{"city":"Porto","nights":2},"comment":null,"by":[{"id":"UALICE","name":"alice"}],"undelivered":false},"use":null,"card_ts":"1798191677.859352","first_shown":1798191677.859352,"revision_shown":1798191677.859352,"closed":1798191677.8825684,"attached_revision":0,"permalink":"http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677859352?thread_ts=1798191677.714438&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('e2e42c9d6f0f410c956b9d9a8fe7a7ed','local','job','review','8c4173289f964717812d12f169b59b62',4,NULL,NULL,NULL,8,'{"id":"e2e42c9d6f0f410c956b9d9a8fe7a7ed","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"review","fingerprint":"2fc503ca0d7a2c60343427744f96c84dec9f6611a420c66395a053d548674988","leases":["agent:local:9b738f5d541846e6b68729344f35a85b"],"channel":"C0APPROVALS","thread_id":"8c4173289f964717812d12f169b59b62","number":4,"content":{"kind":"supervision","name":"supervisor","output":"Second draft","agents":["writer"],"tools":{},"store_keys":null,"default":null},"warning":null,"policies":[{"approvers":[],"quorum":1,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":2,"version":4,"opened_at":1798191677.8962073,"opened_seq":9,"timeout":null,"deadline":null,"reminded_at":1798191677.9585085,"escalated":[],"votes":[],"patch":{},"edited_by":null,"refused":[],"commands":[{"number":1,"kind":"retry","text":"retry writer: again","by":{"id":"UALICE","name":"alice"},"status":"done","token":"1efe91582b48433fa75634355d401dbf","result":null}],"ending":null,"use":null,"card_ts":"1798191677.987810","first_shown":1798191677.921205,"revision_shown":1798191677.98781,"closed":null,"attached_revision":0,"permalink":"http://127.0.0.1:45927/archives/C0APPROVALS/p1798191677987810?thread_ts=1798191677.714438&cid=C0APPROVALS"}');
INSERT INTO "hilbot_requests" VALUES('168fdcd9012c4acba6c24a15882762f7','local','job','deploy','8c4173289f964717812d12f169b59b62',5,NULL,NULL,NULL,9,'{"id":"168fdcd9012c4acba6c24a15882762f7","owner":"local","run_id":"job","title":null,"requester":"UCAROL","key":"deploy","fingerprint":"47f8e885cfc26a2106dbaf5ae11010dcd4d2bfc338c71b99d9d5649fbbd497d2","leases":["agent:local:9b738f5d541846e6b68729344f35a85b"],"channel":"C0APPROVALS","thread_id":"8c4173289f964717812d12f169b59b62","number":5,"content":{"kind":"approval","action":"deploy","arguments":{"tag":"v1"},"reason":null,"editable":false,"locked":[],"formats":{}},"warning":null,"policies":[{"approvers":["S0ONCALL"],"quorum":2,"allow_self_approval":false,"allow_guests":false,"allow_external":false,"confirm":false,"remind_every":null,"escalate_after":null,"escalate_to":[]}],"revision":1,"version":2,"opened_at":1798191678.0056539,"opened_seq":12,"timeout":null,"deadline":null,"reminded_at":null,"escalated":[],"votes":[{"by":{"id":"UALICE","name":"alice"},"choice":null}],"patch":{},"edited_by":null,"refused":[],"commands":[],"ending":null,"use":null,"card_ts":"1798191678.015120","first_shown":1798191678.01512,"revision_shown":1798191678.01512,"closed":null,"attached_revision":0,"permalink":"http://127.0.0.1:45927/archives/C0APPROVALS/p1798191678015120?thread_ts=1798191677.714438&cid=C0APPROVALS"}');
CREATE TABLE hilbot_runs (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	thread_id TEXT NOT NULL, 
	title TEXT, 
	requester TEXT, 
	PRIMARY KEY (owner, id, channel)
);
INSERT INTO "hilbot_runs" VALUES('local','job','C0APPROVALS','8c4173289f964717812d12f169b59b62',NULL,'UCAROL');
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
INSERT INTO "hilbot_threads" VALUES('8c4173289f964717812d12f169b59b62','C0APPROVALS','1798191677.714438',5,NULL,NULL,1.79819167800654816625e+09,NULL,1.79819169079783892635e+09,6,0);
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
CREATE INDEX hilbot_requests_by_closed ON hilbot_requests (closed, owner);
CREATE INDEX hilbot_requests_by_due ON hilbot_requests (due_at);
CREATE UNIQUE INDEX hilbot_requests_by_key ON hilbot_requests (owner, run_id, "key");
CREATE INDEX hilbot_requests_by_lease ON hilbot_requests (lease);
CREATE INDEX hilbot_requests_by_change ON hilbot_requests (change);
CREATE UNIQUE INDEX hilbot_requests_by_thread ON hilbot_requests (thread_id, number);
CREATE INDEX hilbot_outbox_by_rank ON hilbot_outbox (rank);
CREATE INDEX hilbot_outbox_by_tag ON hilbot_outbox (tag);
CREATE INDEX hilbot_outbox_by_thread ON hilbot_outbox (thread_id, id);
CREATE INDEX hilbot_audit_by_run ON hilbot_audit (run_id, seq);
CREATE UNIQUE INDEX hilbot_tokens_by_hash ON hilbot_tokens (hash);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('hilbot_outbox',22);
COMMIT;
